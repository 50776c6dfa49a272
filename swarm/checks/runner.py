"""Runs a command, or pytest, on a scratch copy of a project inside the sandbox."""

import asyncio
import json
import os
import posixpath
import shutil
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from swarm.checks.environment import Environment
from swarm.checks.masking import Mask
from swarm.checks.memo import Memo
from swarm.checks.results import Frame, Progress, TestResult, not_found
from swarm.checks.sandbox import Limits, Ran, Sandbox, free_port
from swarm.checks.sandbox.base import SYSTEM_PATH
from swarm.checks.sandbox.installs import user_tools
from swarm.checks.sandbox.scratch import read_regular, scratch_folder
from swarm.checks.scratch_copy import ScratchCopy

__all__ = ["Frame", "Runner", "TestResult"]

_VARIABLES = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "PYTHONUNBUFFERED": "1",  # or what a program printed is lost when its time is up
    "PYTHONDONTWRITEBYTECODE": "1",
    "NO_COLOR": "1",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "MPLBACKEND": "Agg",
    "QT_QPA_PLATFORM": "offscreen",
    "OMP_NUM_THREADS": "2",  # a thread for every core would take the memory limit in buffers
}
_PYTEST_OPTIONS = ["-p", "no:cacheprovider", "-vv", "--tb=no", "--color=no", "--continue-on-collection-errors"]
_MAX_TIMEOUTS = 3
SUITE_SECONDS = 3600
_MAX_EVENT_BYTES = 200 << 20
_TIMED_OUT = Ran(None, "", "", 0.0)


@dataclass(frozen=True, eq=False)
class Runner:
    sandbox: Sandbox
    environment: Environment
    source: Path
    inputs: Sequence[Path] = ()
    known_paths: Callable[[], Sequence[str]] = tuple  # the project's files, which no `.gitignore` may hide
    _memo: Memo = field(default_factory=Memo, init=False)

    async def command(
        self,
        argv: Sequence[str],
        files: Mapping[str, bytes] = {},
        *,
        stdin: str = "",
        seconds: float = 10,
        env: Mapping[str, str] = {},
    ) -> Ran:
        """Run `argv` in a copy of the source with `files` laid over it."""
        async with self._prepare(argv[0], files, env) as check:
            return await check.run(argv, stdin, seconds)

    async def produce(
        self,
        argv: Sequence[str],
        files: Mapping[str, bytes] = {},
        *,
        stdin: str = "",
        seconds: float = 60,
        env: Mapping[str, str] = {},
    ) -> tuple[Ran, dict[str, bytes]]:
        """As `command`, with the regular files that it wrote."""
        async with self._prepare(argv[0], files, env) as check:
            before = await asyncio.to_thread(check.copy.stamps)
            ran = await check.run(argv, stdin, seconds)
            return ran, await asyncio.to_thread(check.copy.written_since, before)

    async def pytest(
        self,
        targets: Sequence[str],
        files: Mapping[str, bytes] = {},
        *,
        seconds_each: float = 5.0,
        env: Mapping[str, str] = {},
        by_line: bool = False,
        may_recall: bool = False,
    ) -> list[TestResult]:
        """`targets` are files or node ids, or none for the whole suite. With `may_recall`, the same tests on the same
        files and packages are not run again."""
        if not self.environment.is_borrowed and not any(p.startswith("pytest-") for p in self.environment.installed):
            env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **env}
        parts = [target.partition("::") for target in targets]
        targets = [posixpath.normpath(path) + joint + rest for path, joint, rest in parts]
        async with self._prepare("python", files, env) as check:
            present = [target for target in targets if os.path.lexists(check.copy.root / target.partition("::")[0])]
            digest = await asyncio.to_thread(check.copy.digest)
            key = (digest, tuple(targets), frozenset(env.items()), by_line, *self.environment.installed)
            results = self._memo.recall(key, seconds_each) if may_recall else None
            if results is None:
                results = await check.pytest(present, seconds_each, by_line) if present or not targets else []
                self._memo.keep(key, seconds_each, results)
        return results + [not_found(target) for target in targets if target not in present]

    async def warm_up(self) -> None:
        """Does now what the first check would otherwise wait for."""
        await self.environment.lent_pytest()
        await asyncio.to_thread(user_tools, "python")

    @asynccontextmanager
    async def _prepare(self, program: str, files: Mapping[str, bytes], env: Mapping[str, str]) -> AsyncIterator[_Check]:
        python = self.environment.python
        lent = [folder] if (folder := await self.environment.lent_pytest()) else []
        tool_folders, tool_paths = await asyncio.to_thread(user_tools, program)
        async with scratch_folder() as area:
            copy = ScratchCopy(area)
            known = self.known_paths()
            filling = asyncio.create_task(asyncio.to_thread(copy.fill, self.source, known, files, self.inputs, python))
            try:
                await asyncio.shield(filling)
            finally:
                await asyncio.wait([filling])  # a thread cannot be cancelled, and would write after the clean-up
            roots = [root for root in (copy.root, copy.root / "src") if root.is_dir()]
            variables = {
                **_VARIABLES,
                "PORT": str(free_port()),
                "PATH": os.pathsep.join(map(str, [copy.tools, python.parent, *tool_folders, SYSTEM_PATH])),
                "PYTHONPATH": os.pathsep.join(map(str, [*roots, *lent])),
                **env,
            }
            inputs = [path.resolve() for path in self.inputs]
            readable = [*self.environment.readable, *lent, *tool_paths, *inputs, copy.tools]
            stand_ins = {copy.home / "tmp": "/tmp", copy.home: "~", area: "..", **dict.fromkeys(lent, "<pytest>")}
            if (python.parents[1] / "pyvenv.cfg").exists():
                stand_ins[python.parents[1]] = "<env>"
            yield _Check(self.sandbox, copy, readable, variables, Mask(copy.root, stand_ins, variables["PORT"]))


class _Check:
    """One prepared copy, and the means to run things in it."""

    def __init__(
        self, sandbox: Sandbox, copy: ScratchCopy, readable: list[Path], variables: dict[str, str], mask: Mask
    ) -> None:
        self.copy = copy
        self._sandbox, self._readable, self._variables, self._mask = sandbox, readable, variables, mask

    async def run(self, argv: Sequence[str], stdin: str, seconds: float) -> Ran:
        ran = await self._sandbox.run(
            argv,
            folder=self.copy.root,
            home=self.copy.home,
            readable=self._readable,
            env=self._variables,
            stdin=stdin,
            limits=Limits(seconds=seconds),
        )
        return replace(ran, stdout=self._mask.output(ran.stdout), stderr=self._mask.diagnostics(ran.stderr))

    async def pytest(self, targets: Sequence[str], seconds_each: float, by_line: bool) -> list[TestResult]:
        plugin = shutil.copy(Path(__file__).with_name("pytest_plugin.py"), self.copy.tools / "run_pytest.py")
        fence = self.copy.area / "pytest.ini"  # ends pytest's search for settings in the folders above
        fence.touch()
        self._readable.append(fence)
        places = [f"--rootdir={self.copy.root}", f"--confcutdir={self.copy.root}"]
        places.append(f"--basetemp={self.copy.home / 'tmp' / 'pytest'}")
        # The plugin picks the node ids, because pytest runs nothing at all if one of them is missing.
        paths = dict.fromkeys(f"./{target.partition('::')[0]}" for target in targets)
        import_seconds = max(2 * seconds_each, 1)
        progress = Progress(targets)
        while True:
            events, orders = self.copy.home / f"events-{len(progress.results)}", self.copy.tools / "orders.json"
            details = {
                "arguments": [*_PYTEST_OPTIONS, *places, *paths],
                "targets": targets,
                "done": list(progress.results),
                "events": str(events),
                "seconds": seconds_each,
                "by_line": by_line,
                "import_seconds": import_seconds,
                "timeouts_left": _MAX_TIMEOUTS - progress.timeouts,
            }
            orders.write_text(json.dumps(details), "utf-8")
            ran = await self._run_while_alive(["python", str(plugin), str(orders)], events, import_seconds + 2)
            progress.read(read_regular(events, _MAX_EVENT_BYTES) or b"", self._mask.diagnostics)
            blamed = progress.blame_running(ran)
            if progress.timeouts >= _MAX_TIMEOUTS:
                return progress.conclude(_TIMED_OUT)
            if not blamed or ran.exit_code is not None:
                return progress.conclude(ran)

    async def _run_while_alive(self, argv: Sequence[str], events: Path, patience: float) -> Ran:
        """The plugin's timer cannot stop code that catches everything or loops in C. Its silence gives that away."""
        running = asyncio.ensure_future(self.run(argv, "", SUITE_SECONDS))
        size, deadline = 0, time.monotonic() + patience + 10  # starting up on a busy machine is not a hang
        try:
            while time.monotonic() < deadline:
                if (await asyncio.wait([running], timeout=0.25))[0]:
                    return running.result()
                with suppress(OSError):
                    if (now := events.lstat().st_size) != size:
                        size, deadline = now, time.monotonic() + patience
            return _TIMED_OUT
        finally:
            running.cancel()
            await asyncio.wait([running])

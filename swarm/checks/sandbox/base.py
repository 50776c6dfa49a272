"""What every sandbox does alike: a clean environment, the limits, and an end to the whole process tree."""

import asyncio
import marshal
import os
import socket
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any

from swarm.checks.sandbox.limits import MB, Limits, Meter, Ran
from swarm.checks.sandbox.scratch import scratch_folder
from swarm.core.system import LOCALE

SYSTEM_PATH = os.pathsep.join(["/usr/local/bin", "/usr/bin", "/bin"])
_KILLED = 137
_METER_SECONDS = 0.2
# Imported as a package of its own, the warden starts without the cost of importing swarm.
_START_WARDEN = "import sys; sys.path.append(sys.argv.pop(1)); from warden.main import main; main()"


@dataclass(frozen=True)
class Access:
    """All that one run may touch, besides the system's own programs and libraries."""

    folder: Path
    home: Path
    readable: Sequence[Path]
    port: int


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Sandbox:
    """On its own this confines nothing: each kind adds a wrapper command, or rules for the warden to apply."""

    name = "none"

    def wrapper(self, access: Access) -> list[str]:
        return []

    def landlock_rules(self, access: Access) -> dict[str, list[str]]:
        return {}

    async def run(
        self,
        argv: Sequence[str],
        *,
        folder: Path,
        readable: Sequence[Path] = (),
        env: Mapping[str, str] = {},
        stdin: str = "",
        limits: Limits = Limits(),  # noqa: B008 (frozen)
        home: Path | None = None,
    ) -> Ran:
        """Run `argv` in `folder`. It may write there and in `home`, which is temporary unless given."""
        async with AsyncExitStack() as stack:
            home = (home or await stack.enter_async_context(scratch_folder())).resolve()
            (home / "tmp").mkdir(parents=True, exist_ok=True)
            port = int(env["PORT"]) if env.get("PORT", "").isdecimal() else free_port()
            access = Access(folder.resolve(), home, [path.absolute() for path in readable if path.exists()], port)
            variables = {**_clean_environment(home), **env, "PORT": str(port)}
            meter = Meter([access.folder, home], limits)
            started = time.monotonic()
            output = _Output(limits.output_bytes)
            try:
                process = await stack.enter_async_context(self._start(argv, access, variables, limits, output))
            except (OSError, ValueError) as error:
                return Ran(127, "", f"Cannot start {argv[0]!r}: {error}\n", 0.0)
            stack.callback(meter.end_strays)
            pipe: Any = process.get_pipe_transport(0)
            pipe.write(stdin.encode("utf-8", "replace"))
            pipe.close()
            exceeded = await _watch(process.get_pid(), output, meter, started + limits.seconds)
            seconds = time.monotonic() - started
        stdout, stderr = output.text(1), output.text(2)
        if exceeded:
            return Ran(_KILLED, stdout, f"{stderr}\nStopped at the limit of {exceeded}.\n", seconds)
        return Ran(None if exceeded is None else process.get_returncode(), stdout, stderr, seconds)

    @asynccontextmanager
    async def _start(
        self, argv: Sequence[str], access: Access, variables: dict[str, str], limits: Limits, output: _Output
    ) -> AsyncIterator[asyncio.SubprocessTransport]:
        """Leaving the block ends the process tree, as does swarm's death: either closes the warden's lifeline."""
        watched, held = os.pipe()
        options: dict[str, Any] = {"cwd": access.folder, "stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        if sys.platform == "win32":
            command = list(argv)
            options |= {"env": {"SYSTEMROOT": os.environ["SYSTEMROOT"], **variables}}
        else:
            orders = {
                "lifeline": watched,
                "seconds": limits.seconds,
                "memory": limits.memory_mb * MB,
                "file_size": limits.disk_mb * MB,
                "processes": limits.processes,
                "landlock": self.landlock_rules(access),
            }
            warden = [sys.executable, "-ISc", _START_WARDEN, str(Path(__file__).parent), marshal.dumps(orders).hex()]
            # The variables are set on the inside, since one such as LD_PRELOAD would run code in the wrapper.
            setter = ["/usr/bin/env", "-i", "--", *(f"{name}={value}" for name, value in variables.items())]
            command = [*warden, *self.wrapper(access), *setter, "/bin/sh", "-c", 'exec "$@"', "sh", *argv]
            options |= {"env": {}, "pass_fds": [watched], "start_new_session": True}
        with open(watched, "rb"), open(held, "wb") as lifeline:  # noqa: PTH123 (descriptors)
            process, _ = await asyncio.get_running_loop().subprocess_exec(lambda: output, *command, **options)
            try:
                yield process
            finally:
                lifeline.close()
                if sys.platform == "win32" and process.get_returncode() is None:
                    process.kill()
                try:
                    await asyncio.wait([output.exited], timeout=10)
                    await asyncio.wait([output.closed], timeout=1)
                finally:
                    process.close()


class _Output(asyncio.SubprocessProtocol):
    def __init__(self, limit: int) -> None:
        loop = asyncio.get_running_loop()
        self.exited: asyncio.Future[None] = loop.create_future()
        self.closed: asyncio.Future[None] = loop.create_future()
        self.overflowed: asyncio.Future[None] = loop.create_future()
        self.limit = limit
        self._streams = {1: bytearray(), 2: bytearray()}

    def pipe_data_received(self, fd: int, data: bytes | bytearray) -> None:
        room = self.limit - sum(map(len, self._streams.values()))
        self._streams[fd] += data[:room]
        if len(data) > room:
            with suppress(asyncio.InvalidStateError):
                self.overflowed.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)

    def text(self, fd: int) -> str:
        return self._streams[fd].decode("utf-8", "replace")


async def _watch(pid: int, output: _Output, meter: Meter, deadline: float) -> str | None:
    """Wait for the end of a run. Returns the limit that it passed, "" for none, or None when its time is up."""
    while (left := deadline - time.monotonic()) > 0:
        ends = [output.exited, output.overflowed]
        await asyncio.wait(ends, timeout=min(left, _METER_SECONDS), return_when=asyncio.FIRST_COMPLETED)
        if output.exited.done():
            await asyncio.wait([output.closed], timeout=1)
        if output.overflowed.done():
            return f"{output.limit:,} bytes of output"
        if output.exited.done():
            return ""
        if exceeded := await asyncio.to_thread(meter.exceeded, pid):
            return exceeded
    return None


def _clean_environment(home: Path) -> dict[str, str]:
    temporary = dict.fromkeys(["TMPDIR", "TMP", "TEMP"], str(home / "tmp"))
    return {"PATH": SYSTEM_PATH, "HOME": str(home), "LANG": LOCALE, **temporary}

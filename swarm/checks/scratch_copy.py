"""The throwaway copy of a project that one check runs in."""

import hashlib
import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from swarm.checks.sandbox.scratch import read_regular
from swarm.project import tree

MAX_PRODUCED_FILES, MAX_PRODUCED_BYTES = 200, 64 << 20
Stamps = dict[str, tuple[int, int]]


class ScratchCopy:
    """The code may write in `root` and `home`, and only read `tools`."""

    def __init__(self, area: Path) -> None:
        self.area = area
        self.root, self.home, self.tools = area / "work", area / "home", area / "tools"

    def fill(
        self, source: Path, known: Sequence[str], files: Mapping[str, bytes], inputs: Sequence[Path], python: Path
    ) -> None:
        copied = [name for name in tree.walk(source, also=known) if not tree.is_secret(name)]
        for name in files:
            if not (Path(os.path.normpath(self.root / name)).is_relative_to(self.root) and name):
                raise ValueError(f"{name!r} is not a path inside the project")
        parents = {name.rpartition("/")[0] for name in [*copied, *files]}
        for folder in [self.root, self.home, self.tools, *(self.root / parent for parent in parents)]:
            folder.mkdir(parents=True, exist_ok=True)
        for name in copied:
            with suppress(FileNotFoundError):  # removed since the walk
                shutil.copy(f"{source}/{name}", f"{self.root}/{name}", follow_symlinks=False)
        for name, content in files.items():
            path = self.root / name
            mode = path.stat().st_mode if path.exists() else 0o644
            path.unlink(missing_ok=True)
            path.write_bytes(content)
            path.chmod(mode | 0o600)
        for path in inputs:
            with suppress(FileExistsError):
                (self.root / path.name).symlink_to(path.resolve())
        # Scripts, since a link to an environment's interpreter would leave the environment behind.
        for name, arguments in {"python": "", "python3": "", "pytest": "-m pytest"}.items():
            (self.tools / name).write_text(f'#!/bin/sh\nexec {shlex.quote(str(python))} {arguments} "$@"\n', "utf-8")
            (self.tools / name).chmod(0o755)

    def digest(self) -> bytes:
        """Equal for copies that hold the same files. To be taken before any code has run."""
        whole = hashlib.sha256()
        for name in sorted(self.stamps()):
            if not (path := self.root / name).is_symlink():
                with path.open("rb") as file:
                    content = hashlib.file_digest(file, "sha256").digest()
                whole.update(repr((name, path.stat().st_mode, content)).encode())
        return whole.digest()

    def stamps(self) -> Stamps:
        stamps = {}
        with suppress(RecursionError):
            for parent, _, names in os.walk(self.root):
                for path in (Path(parent, name) for name in names):
                    with suppress(OSError):
                        status = path.lstat()
                        stamps[path.relative_to(self.root).as_posix()] = (status.st_mtime_ns, status.st_size)
        return stamps

    def written_since(self, before: Stamps) -> dict[str, bytes]:
        written: dict[str, bytes] = {}
        room = MAX_PRODUCED_BYTES
        for name, stamp in sorted(self.stamps().items()):
            wanted = stamp != before.get(name) and tree.is_safe(name) and len(written) < MAX_PRODUCED_FILES
            if wanted and (content := read_regular(self.root / name, room)) is not None:
                written[name] = content
                room -= len(content)
        return written

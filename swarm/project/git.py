"""The user's git repository. swarm reads it, works in a worktree of its own, and moves one branch."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from swarm.core.errors import SwarmError
from swarm.core.paths import cache_dir
from swarm.core.text import shorten
from swarm.project.history import File
from swarm.project.workspace import write_file

# Whatever the user has configured: no hook runs, nothing asks for a passphrase, and a rebase moves no other branch.
_SETTINGS = [f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.sparseCheckout=false", "gc.auto=0"]
_SETTINGS += ["commit.gpgSign=false", "rebase.updateRefs=false", "rerere.enabled=false", "maintenance.auto=false"]
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")  # set inside a hook


class GitError(SwarmError):
    pass


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


@dataclass(frozen=True)
class Git:
    folder: Path

    def run(self, *arguments: str, stdin: str = "", env: Mapping[str, str] = {}) -> str:
        command = ["git", "-C", str(self.folder), *(word for each in _SETTINGS for word in ("-c", each)), *arguments]
        inherited = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
        try:
            ran = subprocess.run(
                command, input=stdin.encode(errors="replace"), capture_output=True, env=inherited | dict(env)
            )
        except OSError as error:
            raise GitError(f"git cannot be run: {error.strerror}.") from None
        if ran.returncode:
            raise GitError(f"git {arguments[0]} failed: {shorten(ran.stderr.decode(errors='replace'), 300)}")
        return os.fsdecode(ran.stdout).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """None where git's answer is no."""
        with suppress(GitError):
            return self.run(*arguments)
        return None

    def paths(self, command: str, *arguments: str) -> list[str]:
        return (self.ask(command, "-z", *arguments) or "").split("\0")[:-1]

    def commit_of(self, name: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", ancestor, commit) is not None

    @contextmanager
    def worktree(self, place: Path, commit: str) -> Iterator[Worktree]:
        """On no branch, so that nothing done in it shows in the repository."""
        shared = (self.folder / self.run("rev-parse", "--git-common-dir")).resolve()
        # git can trip over a worktree that another process has only half made.
        lock = FileLock(cache_dir() / "locks" / hashlib.sha256(bytes(shared)).hexdigest()[:16])

        def remove() -> None:
            shutil.rmtree(place, ignore_errors=True)
            self.ask("worktree", "remove", "--force", "--force", str(place))

        try:
            with lock:
                remove()  # left by a run that was killed
                self.run("worktree", "add", "--detach", str(place), commit)
            yield Worktree(place)
        finally:
            with lock:
                remove()


class Worktree(Git):
    def write(self, files: Mapping[str, File | None]) -> None:
        """None deletes. A link on the way gives way, so that nothing is written through it."""
        for path, file in sorted(files.items(), key=lambda item: item[1] is not None):
            target = self.folder / path
            for part in [*reversed(Path(path).parents[:-1]), Path(path)]:
                if (place := self.folder / part).is_symlink() or place.is_file():
                    place.unlink()
            if file:
                shutil.rmtree(target, ignore_errors=True)
                write_file(target, file)

    def commit(self, message: str, time: float) -> str:
        """Returns HEAD, which stays if nothing changed. The same content, message and time give the same commit."""
        self.run("add", "--all", "--force")
        if self.paths("diff", "--cached", "--name-only"):
            dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{int(time)} +0000")
            self.run("commit", "--cleanup=whitespace", "--file=-", stdin=message, env=self._identity() | dates)
        return self.run("rev-parse", "HEAD")

    def rebase(self, after: str, last: str, onto: str) -> str:
        """Checks out the commits `after..last`, made anew on `onto`. Raises Conflict."""
        try:
            options = ["--merge", "--committer-date-is-author-date", "--onto", onto]
            self.run("rebase", *options, after, last, env=self._identity())
        except GitError:
            unmerged = self.paths("diff", "--name-only", "--diff-filter=U")
            self.ask("rebase", "--abort")
            if unmerged:
                raise Conflict(unmerged) from None
            raise
        return self.run("rev-parse", "HEAD")

    def _identity(self) -> dict[str, str]:
        """The user's own, where git knows it."""
        if self.ask("var", "GIT_COMMITTER_IDENT") and self.ask("var", "GIT_AUTHOR_IDENT"):
            return {}
        stand_in = {"NAME": "swarm", "EMAIL": "swarm@localhost"}
        return {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in stand_in.items()}

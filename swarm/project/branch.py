"""The branch `swarm/NAME`: where it comes from, and the one way in which it moves."""

import os
import re
from pathlib import Path

from swarm.core.schema import Data
from swarm.project.git import Git, GitError
from swarm.project.project import Project


class Origin(Data):
    """The repository that a project was taken from."""

    folder: str
    prefix: str  # of that folder within the repository
    branch: str | None  # that the user was on
    base: str  # the commit that they were on
    deleted: list[str]  # in that commit, but no longer on their disk
    goals: dict[int, str] = {}  # those in force, by round
    tip: str | None = None  # where the last delivery left the branch
    onto: str | None = None  # the commit that it was rebased on then
    delivered: int = 0  # the snapshot that it held
    merged: int = 0  # the last snapshot that the user has merged


class OwnCommits(Data):
    """Every commit that this project has put its branch on. On any other, the branch holds somebody else's work."""

    commits: list[str] = []


def origin_of(folder: Path) -> Origin | None:
    """None unless a repository has committed something in this folder."""
    git = Git(folder)
    if not (base := git.commit_of("HEAD")) or not (tracked := git.paths("ls-tree", "-r", "--name-only", base)):
        return None
    return Origin(
        folder=str(folder),
        prefix=git.run("rev-parse", "--show-prefix"),
        branch=(git.ask("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/") or None,
        base=base,
        deleted=[path for path in tracked if not os.path.lexists(folder / path)],
    )


def branch_name(project: Project) -> str:
    return "swarm/" + re.sub(r" |\.(?=\.|lock$)", "-", project.name)


def move_branch(project: Project, origin: Origin, commit: str | None) -> None:
    """None deletes it. Raises GitError where that would touch a checkout, or drop a commit that is not ours."""
    git, name, own = Git(Path(origin.folder)), branch_name(project), project.store.get(OwnCommits) or OwnCommits()
    ref = f"refs/heads/{name}"
    if (current := git.commit_of(ref)) == commit:
        return
    if current and current not in own.commits:
        raise GitError(f"{name} holds commits that this project did not make.", "Rename that branch.")
    if checkout := git.run("for-each-ref", "--format=%(worktreepath)", ref):
        raise GitError(f"{name} is checked out in {checkout}.", "Switch to another branch there.")
    if commit:
        project.store.put(OwnCommits(commits=[*own.commits, commit]))
    git.run("update-ref", "-m", "swarm", *([ref, commit] if commit else ["-d", ref]), current or "")

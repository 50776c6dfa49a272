"""The user's files that a round copies into `src/`: the folder of `--from`, and each small `--input`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from swarm.core.errors import UsageError
from swarm.project import tree
from swarm.project.git import Git
from swarm.project.history import File
from swarm.project.workspace import read_file

MAX_FILES, MAX_BYTES = 50_000, 500_000_000
COPIED_INPUT_BYTES = 20_000_000  # a larger input stays where it is, and is linked into the sandbox


def read_tree(folder: Path, is_tracked: bool) -> dict[str, File]:
    if not folder.is_dir():
        raise UsageError(f"{folder} is no longer there.", "Name the folder that holds the code with --from.")
    paths, size = [], 0
    try:
        for path in _as_git_sees_it(folder) if is_tracked else tree.walk(folder):
            if not tree.is_secret(path):
                size += (folder / path).stat().st_size
                paths.append(path)
            if len(paths) > MAX_FILES or size > MAX_BYTES:
                problem = f"{folder} is over the limit of {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB."
                raise UsageError(problem, "Name a smaller folder, or list what is not source in its .gitignore.")
        return {path: read_file(folder / path) for path in paths}
    except OSError as error:
        remedy = "Check its permissions, or list it in .gitignore."
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.", remedy) from None


def _as_git_sees_it(folder: Path) -> Iterator[str]:
    """git also knows the rules of the folders above and the user's own, and no rule hides a file that it tracks."""
    git = Git(folder)
    ignored = git.paths("ls-files", "-oi", "--exclude-standard", "--directory")
    files, folders = set(ignored), tuple(path for path in ignored if path.endswith("/"))
    walked = tree.walk(folder, also=git.paths("ls-files", "-ci", "--exclude-standard"))
    return (path for path in walked if path not in files and not path.startswith(folders))


def read_inputs(inputs: Sequence[str]) -> dict[str, File]:
    """By name, as they lie in `src/`."""
    paths = (path for path in map(Path, inputs) if path.is_file())
    return {path.name: read_file(path) for path in paths if path.stat().st_size <= COPIED_INPUT_BYTES}


def refuse_clashes(inputs: Mapping[str, File], others: Mapping[str, File | None]) -> None:
    for name, file in inputs.items():
        if (other := others.get(name)) and other.content != file.content:
            raise UsageError(f"The input {name} would replace another {name} of the project.", "Rename one of them.")

"""Which files of a folder count, and which paths may be written."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from pathlib import Path

from pathspec import GitIgnoreSpec

_NEVER_SOURCE = {".git", ".hg", ".venv", "__pycache__", "node_modules", ".tox"}
_NEVER_SOURCE |= {".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"}
_SECRETS = [".env", ".env.*", "*.env", ".envrc", "*.tfvars", "*.tfvars.json", "*.tfstate", "*.tfstate.backup"]
_SECRETS += ["*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx"]
_SECRETS += ["id_rsa*", "id_dsa*", "id_ed25519*", "id_ecdsa*"]
_SECRETS += [".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials"]
_SECRETS += ["credentials", "credentials.json", "service[-_]account*.json", "client_secret*.json", "kubeconfig"]
_SECRETS += ["secrets.json", "secrets.toml", "secrets.y*ml"]
_TESTS = ["test_*.py", "*_test.py", "tests.py", "conftest.py", "pytest.ini", "tox.ini", "*.test.*", "*.spec.*"]
_SECRET, _TEST = (re.compile("|".join(map(translate, patterns))) for patterns in (_SECRETS, _TESTS))
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def walk(root: Path, also: Iterable[str] = ()) -> Iterator[str]:
    """The regular files under `root`, without environments, caches and what a `.gitignore` excludes. Those in `also`
    count whatever it says, as files that git tracks do."""
    hidden = set(also)
    for path in _walk(root, "", []) if root.is_dir() else ():
        hidden.discard(path)
        yield path
    for path in sorted(hidden):
        file = root.resolve() / path
        if _NEVER_SOURCE.isdisjoint(path.split("/")) and file.is_file() and file.resolve() == file:
            yield path


def _walk(folder: Path, prefix: str, ignores: list[tuple[str, GitIgnoreSpec]]) -> Iterator[str]:
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    names = {entry.name for entry in entries}
    if prefix and ("pyvenv.cfg" in names or "_state.db" in names):
        return
    if ".gitignore" in names:
        lines = (folder / ".gitignore").read_text("utf-8-sig", "replace").splitlines()
        ignores = [*ignores, (prefix, GitIgnoreSpec.from_lines(filter(_is_rule, lines)))]
    for entry in entries:
        is_folder = entry.is_dir(follow_symlinks=False)
        path = prefix + entry.name + "/" * is_folder
        rulings = (spec.check_file(path.removeprefix(base)).include for base, spec in reversed(ignores))
        if entry.name in _NEVER_SOURCE or next((ruling for ruling in rulings if ruling is not None), False):
            continue
        if is_folder:
            yield from _walk(Path(entry.path), path, ignores)
        elif entry.is_file(follow_symlinks=False):
            yield path


def _is_rule(line: str) -> bool:
    """git passes over a line that it cannot use."""
    try:
        GitIgnoreSpec.from_lines([line])
    except ValueError, re.error:
        return False
    return True


def is_secret(path: str) -> bool:
    return bool(_SECRET.match(path.rpartition("/")[2].lower()))


def is_test(path: str) -> bool:
    """Tests and what configures them: whoever can change these can make any code pass."""
    *folders, name = path.split("/")
    return bool({"tests", "test", "__tests__"} & set(folders) or _TEST.match(name))


def is_safe(path: str) -> bool:
    """True for a relative path that stays inside its folder, outside `.git/`, on every operating system."""
    return all(
        part and part[-1] not in ". " and part.lower() not in _NEVER_SOURCE and not _DEVICE.fullmatch(part)
        for part in path.split("/")
    ) and not re.search(r'[\x00-\x1f\\:*?"<>|]|^[~-]|[^/]{201}', path)

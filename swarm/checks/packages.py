"""Which packages may be installed. Models invent names, and anyone can publish a package under an invented name."""

import functools
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from swarm.core.errors import UsageError
from swarm.core.files import read_toml, read_user_text

_ARCHIVE = re.compile(r"\.(whl|zip|tar|tgz|tbz|txz|tlz|gz|bz2|xz|zst|lz|lzma|egg|txt|toml|py)$", re.IGNORECASE)
_KIND = r"(?:packages?|library|libraries|dependency|dependencies|framework)"
_NAME = r"[`'\"“”‘’]?[a-z0-9][\w.-]{0,80}(?:\[[\w,-]{1,80}\])?(?:[=<>~]=?[\w.]{1,20})?[`'\"“”‘’]?"
_NAMES = rf"{_NAME}(?:(?:, ?| and |, and ){_NAME}){{0,20}}"
_NOT_DENIED = r"(?<!not )(?<!n't )(?<!n’t )(?<!never )(?<!without )"
_USE = rf"{_NOT_DENIED}\b(?:use|uses|using|with|via|(?:built|based) on|install|needs?|requires?)"
_PINNED = r"`?[a-z][\w.-]{0,80}[=>~]=\d[\w.]{0,20}`?"
# The ways of naming a package that cannot be a turn of ordinary prose, as "a parser library" is.
_NAMED_IN_GOAL = [
    rf"{_NOT_DENIED}\b(?:pip3? install|uv add|poetry add)((?: (?!and\b){_NAME}){{1,20}})",
    rf"{_USE} the ({_NAMES}) (?:python |pypi )?{_KIND}\b",
    rf"{_USE} (?:the )?(?:python |pypi )?{_KIND} ({_NAMES})",
    rf"\b{_KIND}: ?({_NAMES})",
    rf"(?<![\w.-])({_NAME}) (?:from|on) pypi\b",
    rf"{_USE} ({_PINNED}(?:(?:, ?| and |, and ){_PINNED}){{0,20}})",
]
_OWN_INDEX = re.compile(
    r"(?m)^[ \t]*(?:-[if]\b|(?:--)?(?:(?:extra-)?index-url|find-links|no-index)|index *= *\["
    r"|\[\[tool\.(?:uv\.index|poetry\.source|pdm\.source)]])"
)
_ORDINARY = {"a", "an", "and", "the", "or", "to", "for", "of", "in", "no", "none", "only", "any", "standard", "same"}
_ORDINARY |= {"python", "built-in", "builtin", "stdlib", "existing", "that", "it", "then", "from", "with", "is"}
_ASKED_IN_ERROR = [
    r"No module named '([\w.]+)'",
    r"Missing optional dependency '([\w.-]+)'",
    r"`[Ii]mport ([\w.-]+)` failed",
    r'requires "([\w.-]+)" to be installed',
    r"requires the ([\w.-]+) package",
    r"\b([\w-]{1,80})(?: version >= [\d.]+)? (?:is not|must be) installed",
    r"`([\w-]+)` library must be installed",
]


@functools.cache
def _well_known() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("well_known.toml").read_text("utf-8"))


def distribution_for(module: str) -> str | None:
    """The well-known distribution that provides an import."""
    return _well_known().get(module.partition(".")[0])


def installable(name: str) -> str:
    """What to install for a name which may be that of an import, as `yaml` is."""
    return distribution_for(name) or name


def requirement_name(package: str) -> str | None:
    """The normal form of the name in `Flask[async]>=3`. None for an option, a URL, a path or anything else."""
    if len(package) > 300 or not (package.isascii() and package.isprintable()):
        return None
    try:
        requirement = Requirement(package)
    except InvalidRequirement:
        return None
    if requirement.url or _ARCHIVE.search(requirement.name) or re.search(r"[/\\@]|===", package):
        return None
    return canonicalize_name(requirement.name)


def is_allowed(package: str, goal_text: str, declared: Iterable[str]) -> bool:
    name = requirement_name(package)
    return name is not None and (
        name in _well_known().values() or name in map(requirement_name, declared) or name in _named_in(goal_text)
    )


def _named_in(goal: str) -> set[str | None]:
    text = re.sub(r"[^\S\n]+", " ", goal.lower())
    phrases = [phrase for pattern in _NAMED_IN_GOAL for phrase in re.findall(pattern, text)]
    names = set()
    for phrase in phrases:
        for word in re.findall(_NAME, phrase):
            bare = word.strip("`'\"“”‘’.")
            if bare in _ORDINARY - {"and"}:
                break
            if bare != "and":
                names.add(requirement_name(bare))
            if word.endswith(".") or word.count("`") == 1:
                break  # the sentence or the quoted command is over
    return names


def declared_packages(folder: Path) -> list[str]:
    """The requirements of a project, as it writes them. Files and lines that cannot be read declare nothing. Nor does
    a project with an index of its own: in another index, its private names may be a stranger's."""
    lines: list[str] = []
    for path in [folder / "pyproject.toml", *sorted(folder.glob("requirements*.txt"))]:
        try:
            text = read_user_text(path)
            lines += _from_pyproject(read_toml(path)) if path.suffix == ".toml" else text.splitlines()
        except UsageError:
            continue
        if _OWN_INDEX.search(text):
            return []
    cleaned = (re.split(r"(?:^|\s)(?:#|--|\\$)", line, maxsplit=1)[0].strip() for line in lines)
    return list(dict.fromkeys(line for line in cleaned if requirement_name(line)))


def _from_pyproject(document: dict[str, Any]) -> list[str]:
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    lists = [project.get("dependencies"), *_table(project, "optional-dependencies").values()]
    lists += _table(document, "dependency-groups").values()
    tables = [_table(poetry, "dependencies"), _table(poetry, "dev-dependencies")]
    tables += [_table(poetry, "group", name, "dependencies") for name in _table(poetry, "group")]
    # A package that comes from a path or a repository is not the one of that name in the index.
    elsewhere = {canonicalize_name(name) for name in _table(document, "tool", "uv", "sources")} | {"python"}
    for table in tables:
        lists.append([name for name in table if not {"path", "git", "url", "source"} & set(_table(table, name))])
    entries = [entry for entries in lists if isinstance(entries, list) for entry in entries]
    return [entry for entry in entries if isinstance(entry, str) and requirement_name(entry) not in elsewhere]


def _table(document: dict[str, Any], *keys: str) -> dict[str, Any]:
    for key in keys:
        inner = document.get(key)
        document = inner if isinstance(inner, dict) else {}
    return document


def needed_from_error(text: str) -> list[str]:
    """The distributions that an error asks for. Code can print anything, so each must still pass `is_allowed`."""
    names = [name for pattern in _ASKED_IN_ERROR for name in re.findall(pattern, text)]
    # With a dot, the package is there and lacks that part.
    found = (distribution_for(name) or requirement_name(name) for name in names if "." not in name)
    return list(dict.fromkeys(filter(None, found)))

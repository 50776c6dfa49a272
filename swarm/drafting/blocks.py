"""Cuts a reply into its fenced blocks. A fence inside a docstring or a nested Markdown block ends nothing."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from swarm.checks.examples.source import parse

_FENCE = r"^(?P<indent>[ \t]*+)(?P<mark>`{3,}+|~{3,}+)[ \t]*+(?P<info>[^`\n]*+)$"
_FENCE_LINE = re.compile(_FENCE, re.MULTILINE)
_OPENING = re.compile(r"(?:^(?P<indent>[ \t]*+)|(?<=[:.] ))(?P<mark>`{3,}+|~{3,}+)[ \t]*+(?P<info>[^`\n]*+)$", re.M)
_HEADING = re.compile(r"^#", re.MULTILINE)
_GLUED = r"(?<=[^\s`])(?P<glued>```)[ \t]*$"
_ANY_END = re.compile(rf"{_FENCE}|{_GLUED}", re.MULTILINE)
_PYTHON_END = re.compile(
    rf"{_FENCE}|{_GLUED}|#.*|\\."
    r"""|(?P<quotes>\"\"\"|''')(?>(?:\\[\s\S]|(?!(?P=quotes))[^\\])*)(?P<shut>(?P=quotes))?"""
    r"""|"(?>(?:\\.|[^"\\\n])*)"?|'(?>(?:\\.|[^'\\\n])*)'?""",
    re.MULTILINE,
)
_LANGUAGES = {
    "py": "python python3 py3 pyi",
    "js": "javascript node nodejs mjs cjs jsx",
    "ts": "typescript tsx",
    "md": "markdown",
    "sh": "bash shell zsh",
    "yml": "yaml",
    "txt": "text plaintext plain",
    "rs": "rust",
    "rb": "ruby",
    "go": "golang",
    "cpp": "c++ cc hpp",
    "c": "h",
    "dockerfile": "docker",
    "makefile": "make",
}
_ALIASES = {alias: language for language, aliases in _LANGUAGES.items() for alias in aliases.split()}
_WORK = (ast.Call, ast.Import, ast.ImportFrom, ast.Assign, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class _End(NamedTuple):
    code: int  # where the code ends
    resume: int  # where the search for the next block starts
    closed: bool = False
    in_string: bool = False  # a string never ended: more is to come, or the code is broken


class Block(NamedTuple):
    lead: str  # the text between the block before and this one
    info: str  # what follows the opening fence
    code: str
    closed: bool  # beyond doubt, even if more of the reply is to come

    @property
    def language(self) -> str:
        return _language_named(self.info)


def language_of(path: str) -> str:
    name = PurePosixPath(path).name.rpartition(".")[2].lower()
    return _ALIASES.get(name, name)


def is_python(code: str) -> bool:
    """Parses, and does something: a lone word or a `Note: this` parses too."""
    tree = parse(code)
    return tree is not None and any(
        isinstance(node, _WORK) or (isinstance(node, ast.AnnAssign) and node.value) for node in ast.walk(tree)
    )


def split_blocks(reply: str, default: str) -> Iterator[Block]:
    """`default` is the language of a block that names none."""
    at, in_string = 0, False
    if default == "py" and (first := _end(reply, 0, "```", "", "py")).closed and is_python(reply[: first.code]):
        yield Block("", "", reply[: first.code], closed=True)  # its opening fence was in the prompt
        at = first.resume
    while opening := _OPENING.search(reply, at):
        start = min(opening.end() + 1, len(reply))
        info, indent = opening["info"].strip(), opening["indent"] or ""
        end = _end(reply, start, opening["mark"], indent, _language_named(info) or default)
        in_string |= end.in_string
        code = reply[start : end.code]
        if indent and code.lstrip("\n").startswith(indent):
            code = "\n".join(line.removeprefix(indent) for line in code.split("\n"))
        yield Block(reply[at : opening.start()], info, code, end.closed and not in_string)
        at = end.resume


def _language_named(info: str) -> str:
    word = re.split(r"[\s:{,]", info, maxsplit=1)[0]
    return language_of(word) if word else ""


def _end(reply: str, start: int, mark: str, indent: str, language: str) -> _End:
    if language == "md":
        return _markdown_end(reply, start, mark)
    in_string = False
    pattern = _PYTHON_END if language == "py" else _ANY_END
    while token := pattern.search(reply, start):
        start = token.end()
        if pattern is _PYTHON_END and token["quotes"] and not token["shut"]:
            pattern, start, in_string = _ANY_END, token.end("quotes"), True
        elif token["mark"] and token["mark"].startswith(mark) and len(token["indent"]) < len(indent) + 4:
            if re.fullmatch(r"[\w+:./-]+", token["info"].strip()):  # it names a language, so it opens another block
                return _End(token.start(), token.start(), in_string=in_string)
            return _End(*token.span(), not in_string, in_string)
        elif token["glued"] and mark == "```":
            return _End(*token.span(), not in_string, in_string)
    return _End(len(reply), len(reply), in_string=in_string)


def _markdown_end(reply: str, start: int, mark: str) -> _End:
    inner = ""
    for fence in _FENCE_LINE.finditer(reply, start):
        is_bare = not fence["info"].strip()
        if inner:
            inner = "" if is_bare and fence["mark"].startswith(inner) else inner
        elif _language_named(fence["info"]) == "md" and not _HEADING.search(reply, start, fence.start()):
            return _End(fence.start(), fence.start())
        elif not is_bare or not fence["mark"].startswith(mark):
            inner = fence["mark"]
        else:
            # A bare fence opens an inner block if text follows it at once and another bare fence closes that.
            following = _FENCE_LINE.search(reply, fence.end() + 1)
            is_apart = reply.startswith("\n\n", fence.end())
            if len(mark) > 3 or is_apart or not following or following["info"].strip():
                return _End(*fence.span(), closed=len(mark) > 3 or is_apart)
            inner = fence["mark"]
    return _End(len(reply), len(reply))

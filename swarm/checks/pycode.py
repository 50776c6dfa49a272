"""Questions about Python source that need no running."""

import ast
import builtins
import re
import symtable
import sys
import warnings
from functools import lru_cache
from pathlib import PurePosixPath

from swarm.checks.examples import source

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef

_ALWAYS_DEFINED = {*dir(builtins), "__builtins__", "__file__", "__path__", "__annotations__", "__class__"}
_ALWAYS_DEFINED |= {"WindowsError", "__conditional_annotations__"}  # the latter is the compiler's, for `x: int = 1`
_FROM_IMPORTS = {
    "abc": "ABC abstractmethod",
    "collections": "ChainMap Counter OrderedDict defaultdict deque namedtuple",
    "collections.abc": "Callable Iterable Iterator Mapping Sequence",
    "contextlib": "contextmanager suppress",
    "copy": "deepcopy",
    "dataclasses": "asdict dataclass",
    "datetime": "timedelta timezone",
    "decimal": "Decimal",
    "enum": "Enum",
    "fractions": "Fraction",
    "functools": "lru_cache partial reduce wraps",
    "io": "BytesIO StringIO",
    "itertools": "accumulate combinations groupby islice permutations zip_longest",
    "math": "ceil floor gcd sqrt",
    "operator": "attrgetter itemgetter",
    "pathlib": "Path",
    "typing": "Any Dict List NamedTuple Optional Set Tuple TypeVar Union",
    "unittest.mock": "MagicMock Mock patch",
}
_IMPORT_OF = {name: f"from {module} import {name}" for module, names in _FROM_IMPORTS.items() for name in names.split()}
_IMPORT_OF |= {"pytest": "import pytest", "pd": "import pandas as pd", "np": "import numpy as np"}
_IMPORT_OF |= {"plt": "import matplotlib.pyplot as plt"}


def parse(code: str) -> ast.Module:
    """An empty module where the code does not parse; `syntax_error` tells the two apart."""
    return source.parse(_encodable(code)) or ast.Module(body=[], type_ignores=[])


@lru_cache
def syntax_error(code: str) -> SyntaxError | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(_encodable(code), "", "exec", dont_inherit=True)
        except SyntaxError as error:
            return error
        except (ValueError, RecursionError, MemoryError) as error:
            return SyntaxError(str(error))
    return None


def _encodable(code: str) -> str:
    return code.encode("utf-8", "replace").decode()


def definitions(body: list[ast.stmt]) -> dict[str, Definition]:
    return {node.name: node for node in body if isinstance(node, Definition)}


def find(module: ast.Module, symbol: str) -> Definition | None:
    """`name` or `Class.method`."""
    owner, _, member = symbol.partition(".")
    node = definitions(module.body).get(owner)
    return definitions(node.body).get(member) if node and member else node


def lines_of(node: ast.stmt) -> range:
    """Indexes into the file's lines, decorators included."""
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return range(first - 1, node.end_lineno or node.lineno)


def text_of(code: str, node: ast.stmt) -> str:
    span = lines_of(node)
    return "\n".join(code.split("\n")[span.start : span.stop])


def replaced(code: str, node: ast.expr | ast.stmt, text: str) -> str:
    lines = code.encode(errors="replace").split(b"\n")  # columns count bytes
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    lines[first : last + 1] = [lines[first][: node.col_offset] + text.encode() + lines[last][node.end_col_offset :]]
    return b"\n".join(lines).decode()


def without(code: str, node: ast.expr | ast.stmt) -> str:
    """`pass` stays only where a block would be left empty."""
    lines = replaced(code, node, "pass").split("\n")
    shorter = "\n".join([*lines[: node.lineno - 1], *lines[node.lineno :]])
    is_alone = lines[node.lineno - 1].strip() == "pass"
    return shorter if is_alone and not syntax_error(shorter) else "\n".join(lines)


def symbol_at(module: ast.Module, line: int) -> str:
    """The function, class or `Class.method` around a line, or ""."""
    for name, node in definitions(module.body).items():
        if line - 1 in lines_of(node):
            methods = definitions(node.body) if isinstance(node, ast.ClassDef) else {}
            return next((f"{name}.{method}" for method, inner in methods.items() if line - 1 in lines_of(inner)), name)
    return ""


def symbol_of(signature: str) -> str:
    """`def Stack.push(item)` is `Stack.push`."""
    return re.split(r"[^\w.]", re.sub(r"^\s*(?:async\s+)?(?:def|class|function)\s+", "", signature))[0]


def module_name(path: str) -> str:
    parts = PurePosixPath(path.removeprefix("src/")).with_suffix("").parts
    return ".".join(part for part in parts if part != "__init__")


def names_in(node: ast.AST) -> list[str]:
    found = sorted((n for n in ast.walk(node) if isinstance(n, ast.Name)), key=lambda n: (n.lineno, n.col_offset))
    return list(dict.fromkeys(name.id for name in found))


def strings_in(tree: ast.AST) -> list[ast.Constant]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def bound_names(code: str) -> set[str]:
    """What a module defines or imports."""
    tables = _tables(code)
    return {
        symbol.get_name()
        for table in tables
        for symbol in table.get_symbols()
        if (symbol.is_assigned() or symbol.is_imported()) and (table is tables[0] or symbol.is_declared_global())
    }


def undefined_names(code: str) -> list[str]:
    if re.search(r"(?m)^\s*from \S+ import \*", code):
        return []
    symbols = (symbol for table in _tables(code) for symbol in table.get_symbols())
    # `symtable` takes a function named top for the module, and so calls its variables both global and local.
    used = {each.get_name() for each in symbols if each.is_referenced() and each.is_global() and not each.is_local()}
    return sorted(used - bound_names(code) - _ALWAYS_DEFINED)


@lru_cache
def _tables(code: str) -> list[symtable.SymbolTable]:
    with warnings.catch_warnings(action="ignore"):
        tables = [] if syntax_error(code) else [symtable.symtable(_encodable(code), "", "exec")]
    for table in tables:
        tables += table.get_children()
    return tables


def usual_import(name: str, code: str) -> str | None:
    """The import that everyone means by a name which `code` uses without one."""
    if name == "datetime" and not re.search(r"datetime\.(datetime|date|timedelta|timezone)\b", code):
        return "from datetime import datetime"
    if name in sys.stdlib_module_names and re.search(rf"\b{name}\.\w", code):
        return f"import {name}"
    return _IMPORT_OF.get(name)


def imported_modules(code: str) -> list[str]:
    """Absolute imports, by their full names."""
    modules: list[str] = []
    for node in ast.walk(parse(code)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
    return list(dict.fromkeys(modules))


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__name__" in names_in(node.test)

"""Repairs that need no model: demo code, a wrong or hidden name, an uncalled `main`, a missing import or constant."""

import ast
import difflib
import re
import textwrap

from swarm.checks import packages, pycode
from swarm.checks.surface import Surface
from swarm.drafting.constants import stated_constants
from swarm.drafting.splice import add_at_top, remove

_GUARD = 'if __name__ == "__main__":'
_FRAMEWORK_NAMES = {
    "flask": {"Flask", "abort", "jsonify", "request", "Blueprint", "make_response"},
    "fastapi": {"FastAPI", "APIRouter", "Depends", "HTTPException", "Header", "Query"},
}


def strip_demo(code: str, path: str, surface: Surface) -> str:
    """A module that others import shows off nothing, and does not import itself."""
    body = pycode.parse(code).body
    own = pycode.module_name(path)
    demo: list[ast.stmt] = [node for node in body if isinstance(node, ast.ImportFrom) and node.module == own]
    is_library = surface.plan.kind == "library"
    if is_library or path != surface.plan.entry:
        public = {name for name, home in surface.homes.items() if home == path} if is_library else set()
        demo += [node for node in body if _is_demo(node, public) or (is_library and pycode.is_main_guard(node))]
        demo += _only_for(demo, body, public)
    return remove(code, demo).rstrip() + "\n" if demo else code


def mend(code: str, path: str, surface: Surface, original: str = "") -> str:
    """For the whole file, as it will be saved. What was in `original` is the user's, and is left alone."""
    if not original:
        code = _unhide_methods(fix_names(code, path, surface))
        if path == surface.plan.entry and surface.plan.kind != "library":
            code = _start_properly(code)
    code = _with_constants(code, stated_constants(surface.plan, path))
    undefined = set(pycode.undefined_names(code)) - set(pycode.undefined_names(original))
    return add_at_top(code, sorted(filter(None, (_import_for(name, code, path, surface) for name in undefined))))


def _with_constants(code: str, constants: dict[str, str]) -> str:
    missing = [line for name, line in constants.items() if name not in pycode.bound_names(code)]
    return code if pycode.syntax_error(code) else add_at_top(code, missing)


def _is_demo(node: ast.stmt, public: set[str]) -> bool:
    if isinstance(node, pycode.Definition):
        is_show = node.name == "main" and "print" in pycode.names_in(node)
        return (node.name.startswith("test_") or is_show) and bool(public) and node.name not in public
    if pycode.is_main_guard(node):
        return False
    names = set(pycode.names_in(node))
    is_bare_use = isinstance(node, ast.Expr) and bool(names & public)
    return isinstance(node, ast.Assert) or bool(names & {"print", "input"}) or is_bare_use


def _only_for(demo: list[ast.stmt], body: list[ast.stmt], public: set[str]) -> list[ast.stmt]:
    """Variables, and a `main`, that nothing but the demo uses, and the statements that work on them."""
    found: list[ast.stmt] = []
    while True:
        rest = [node for node in body if node not in demo and node not in found]
        functions = [node for node in rest if isinstance(node, pycode.Definition) and node.name != "main"]
        needed = public.union(*(pycode.undefined_names(ast.unparse(node)) for node in functions))
        shown = {name for node in [*demo, *found] for name in pycode.names_in(node)} - needed
        made = {name for node in rest for name in _made_by(node) if name in shown and not name.isupper()}
        more = [n for n in rest if n not in functions and made & {*_made_by(n), *pycode.names_in(n)}]
        if not more or not public:
            return found
        found += more


def _made_by(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.Assign):
        return [name for target in node.targets for name in pycode.names_in(target)]
    return ["main"] if isinstance(node, pycode.Function) and node.name == "main" else []


def fix_names(code: str, path: str, surface: Surface) -> str:
    wanted = [name for name, home in surface.homes.items() if home == path]
    spare = [name for name in pycode.definitions(pycode.parse(code).body) if name not in wanted]
    for name in (name for name in wanted if name not in pycode.bound_names(code)):
        if nearest := difflib.get_close_matches(name, spare, n=1, cutoff=0.7):
            spare.remove(nearest[0])
            code = re.sub(rf"(?<![\w.\"']){nearest[0]}(?=[(:])", name, code)
    return code


def with_real_name(code: str, problem: str, data: list[str]) -> str | None:
    """A model tidies `My Sales.csv` into `my_sales.csv`, and then fails to open it."""
    missing = re.search(r"No such file or directory: '([^']+)'", problem)
    names = {re.sub(r"[\W_]", "", name.lower()): name for name in data}
    if not missing or not (real := names.get(re.sub(r"[\W_]", "", missing[1].lower()))):
        return None
    return re.sub(rf"([\"']){re.escape(missing[1])}\1", lambda _: repr(real), code)


def _unhide_methods(code: str) -> str:
    """`self.count = 0` hides the method `count`, so the attribute gets an underscore."""
    for owner in (node for node in reversed(pycode.parse(code).body) if isinstance(node, ast.ClassDef)):
        methods = {name for name, node in pycode.definitions(owner.body).items() if not node.decorator_list}
        lines, span = code.split("\n"), pycode.lines_of(owner)
        text = pycode.text_of(code, owner)
        for name in sorted(methods & set(re.findall(r"(?m)^\s+self\.(\w+)(?::[^=\n]+)? ?= ", text))):
            if f"self._{name}" not in text:
                text = re.sub(rf"\bself\.{name}\b(?!\()", f"self._{name}", text)
        code = "\n".join([*lines[: span.start], text, *lines[span.stop :]])
    return code


def _start_properly(code: str) -> str:
    body = pycode.parse(code).body
    if not body or any(map(pycode.is_main_guard, body)):
        return code
    last = pycode.text_of(code, body[-1])
    if re.match(r"(?:main|[\w()]+\.run)\(", last):
        return f"{remove(code, body[-1:])}\n\n{_GUARD}\n{textwrap.indent(last, '    ')}\n"
    main = pycode.definitions(body).get("main")
    is_called = any("main" in pycode.names_in(node) for node in body)
    if isinstance(main, ast.FunctionDef) and len(main.args.args) == len(main.args.defaults) and not is_called:
        return f"{code.rstrip()}\n\n\n{_GUARD}\n    main()\n"
    return code


def _import_for(name: str, code: str, path: str, surface: Surface) -> str | None:
    order = [file.path for file in surface.plan.files]
    if path in order and surface.homes.get(name) in order[: order.index(path)]:
        return surface.import_of(name)
    for package, names in _FRAMEWORK_NAMES.items():
        if name in names and package in surface.plan.packages:
            return f"from {package} import {name}"
    is_package = name in surface.plan.packages or (packages.distribution_for(name) and f"{name}." in code)
    return f"import {name}" if is_package else pycode.usual_import(name, code)

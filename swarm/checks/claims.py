"""A model's test taken apart into its assertions, so that one wrong expectation does not cost the right ones."""

import ast
import builtins
from collections.abc import Collection
from dataclasses import dataclass

from swarm.checks.cases import Case

WHOLE = -1  # the position of a claim that is its whole test


@dataclass(frozen=True)
class Claim:
    case: Case  # runs the test up to this assertion, and fails for no earlier one
    test: str  # the name of the test that it came from
    position: int  # of the assertion in that test's body

    @property
    def assertion(self) -> ast.stmt:
        return self.case.function.body[-1]

    @property
    def stands_alone(self) -> bool:
        return len(self.case.function.body) == 1

    def repeats(self, examples: Collection[Case]) -> bool:
        """Whether it is one of the user's own assertions, with which a test was begun."""
        bodies = (example.function.body for example in examples)
        return any(self.position < len(body) and ast.dump(self.assertion) in map(ast.dump, body) for body in bodies)


def split(test: Case, stateless: bool) -> list[Claim]:
    """`stateless` says that calls do not affect each other, unless they share a variable."""
    body = test.function.body
    positions = [position for position, statement in enumerate(body) if is_assertion(statement)]
    if test.function.decorator_list or not positions or any(map(_hides_assertion, body)):
        return [Claim(test, test.name, WHOLE)]
    claims = []
    for position in positions:
        before = [] if stateless and len(positions) == len(body) else body[:position]
        source = _with_body(test, [*(kept for each in before for kept in _effects(each)), body[position]])
        title = " ".join(ast.unparse(body[position]).split())
        case = test.model_copy(update={"source": source, "title": title}).renamed(f"{test.name}_{position}")
        claims.append(Claim(case, test.name, position))
    return claims


def without(test: Case, positions: Collection[int], stateless: bool) -> Case | None:
    """The test less some of its claims. None if it would assert nothing."""
    body = test.function.body
    kept = [position for position, each in enumerate(body) if is_assertion(each) and position not in positions]
    if not positions or WHOLE in positions or not kept:
        return None if positions else test
    is_pure = stateless and all(map(is_assertion, body))
    statements: list[ast.stmt] = []
    for position, statement in enumerate(body[: kept[-1] + 1]):
        statements += [statement] if position not in positions else [] if is_pure else _effects(statement)
    return test.model_copy(update={"source": _with_body(test, statements)})


def is_assertion(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assert) or bool(expected_error(statement))


def expected_error(statement: ast.stmt) -> str:
    match statement:
        case ast.With(items=[ast.withitem(context_expr=ast.Call(func=ast.Attribute(attr="raises"), args=[error, *_]))]):
            return ast.unparse(error).rpartition(".")[2]
    return ""


def expected_answer(statement: ast.stmt) -> str:
    match statement:
        case ast.Assert(test=ast.Compare(ops=[ast.Eq() | ast.Is()], comparators=[expected])):
            return ast.unparse(expected)
        case ast.Assert(test=ast.Call(func=ast.Name(name))) if not hasattr(builtins, name):
            return "True"
        case ast.Assert(test=ast.UnaryOp(op=ast.Not())):
            return "False"
    return ast.unparse(statement)


def subject_of(statement: ast.stmt) -> ast.expr | None:
    """The expression that an assertion is about."""
    match statement:
        case ast.Assert(test=ast.Compare(left=subject) | ast.UnaryOp(operand=subject) | subject):
            return subject
        case ast.With(body=[ast.Expr(value=subject)]):
            return subject
    return None


def _hides_assertion(statement: ast.stmt) -> bool:
    return not is_assertion(statement) and any(isinstance(node, ast.Assert) for node in ast.walk(statement))


def _effects(statement: ast.stmt) -> list[ast.stmt]:
    """A statement without its judgement. Its calls stay, since later lines may rely on what they did."""
    if isinstance(statement, ast.With) and expected_error(statement):
        guard = ast.withitem(ast.parse("suppress(Exception)", mode="eval").body)
        return [ast.With(items=[guard], body=statement.body)]
    if isinstance(statement, ast.Assert):
        call = next((node for node in ast.walk(statement.test) if isinstance(node, ast.Call)), None)
        return [ast.Expr(call)] if call else []
    return [statement]


def _with_body(test: Case, body: list[ast.stmt]) -> str:
    function = test.function
    function.body = body
    return ast.unparse(ast.fix_missing_locations(function)) + "\n"

"""Code that spells out words of an example's data, such as its column names, may work for that example alone."""

import ast
import re
from collections.abc import Iterator, Sequence

from swarm.checks import pycode
from swarm.checks.cases import Case, make_function
from swarm.checks.goal import Goal

_WORD = re.compile(r"[A-Za-z]+")


def renamed_examples(goal: Goal, examples: Sequence[Case], code: str) -> Iterator[Case]:
    """Each example with new words in the place of those that pass from its input to its output, stand in the code,
    and are nowhere else in the goal. Like a model's test, it may be wrong, and other versions of the code decide."""
    described = set(re.findall(r"[a-z]{2,}|(?<=[`\"'])[a-z]\b", goal.prose.lower()))
    spelled = {node.value for node in pycode.strings_in(pycode.parse(code))}
    for example in examples:
        match example.function.body:
            case [ast.Assert(ast.Compare(given, [ast.Eq()], [expected])) as assertion]:
                copied = {word for word in _words(given) & _words(expected) & spelled if word.lower() not in described}
                if len(copied) > 1:  # one alone is as likely a unit or a keyword
                    source = make_function(f"{example.name}_with_other_words", [_renamed(assertion, copied)])
                    yield Case(source=source, origin="model", title="the example with other words")


def _words(tree: ast.AST) -> set[str]:
    return {word for node in pycode.strings_in(tree) for word in _WORD.findall(str(node.value))}


def _renamed(assertion: ast.stmt, words: set[str]) -> str:
    for node in pycode.strings_in(assertion):
        node.value = _WORD.sub(lambda found: found[0] + found[0][-1] * (found[0] in words), str(node.value))
    return ast.unparse(assertion)

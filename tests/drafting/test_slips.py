import ast
import random
from pathlib import Path

import pytest

from swarm.checks import pycode
from swarm.drafting import slips
from swarm.drafting.slips import corrections


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("x = a.split()", "x = a.lower().split()"),
        ("x = a.upper()", "x = a[0].upper()"),
        ("x = a.strip().title()", "x = a.title()"),
        ("x = sorted(a, key=len)", "x = sorted(a, key=len, reverse=True)"),
        ("x = ' '.join(a)", "x = ''.join(a)"),
        ("x = f'{a:02d}:{b:02d}'", "x = f'{a}:{b:02d}'"),
        ("x = a * b", "x = (a + 1) * b"),
        ("x = 'é' + min(a)  # so", "x = 'é' + max(a)  # so"),
        ("for a in sys.stdin:\n    pass", "for a in sys.stdin.read().splitlines():\n    pass"),
        ("if a:\n    raise ValueError\nx = a", "x = a"),
    ],
)
def test_a_common_slip_has_its_correction(wrong, right):
    assert right in corrections(wrong)


def test_a_refusal_that_the_goal_asks_for_is_never_taken_out():
    code = "if n <= 0:\n    raise ValueError\nif n > 9:\n    return None\n"

    assert all("raise" in each and "return" in each for each in corrections(code, errors=["ValueError"]))


def test_only_the_named_function_changes():
    code = "def a(x):\n    return x\n\n\ndef b(x):\n    return x\n"

    assert {version.partition("\n\n\n")[0] for version in corrections(code, "b")} == {"def a(x):\n    return x"}


def test_no_answer_is_ever_written_into_the_code():
    code = "def f(a):\n    return [a[2:] + 'x', a.count('y') > 7]\n"

    constants = {n.value for each in corrections(code) for n in ast.walk(ast.parse(each)) if type(n) is ast.Constant}

    assert constants == {1, 2, 7, "x", "y"}


def test_every_correction_of_real_code_is_other_code_that_parses():
    files = sorted(Path(slips.__file__).parent.glob("*.py"))
    functions = [
        pycode.text_of(code, node)
        for code in (file.read_text("utf-8") for file in files)
        for node in pycode.definitions(pycode.parse(code).body).values()
        if len(pycode.lines_of(node)) < 10
    ]
    for code in random.Random(1).sample(functions, 8):
        assert all(pycode.parse(version).body and version != code for version in corrections(code)), code

import contextlib
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm.checks.cases import Case, make_function
from swarm.checks.outcomes import Check
from swarm.drafting.near_miss import relaid


def printed(code):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(code, {})
    return out.getvalue().strip()


def versions(code, expected, call="run()"):
    actual = printed(code)
    problem = f"{call} is {actual!r} but must be {expected!r}"
    case = Case(source=make_function("test_it", [f"assert {call} == {expected!r}"]), origin="example", title="")
    return list(relaid(code, Check("", "", "example", False, problem, seen=[repr(actual)], case=case)))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("for k, n in [('é', 3), ('z', 1)]:\n    print(f'→ {k}: {n}')", "é=3\nz=1"),
        ("for k, n in [('pen', 3)]:\n    print(n, k)", "pen * 3"),
        ("r = 2\nprint(f'A circle of {r} covers {r * r * 3.14159} m2')", "12.57"),
        ("d, m = 0, 0\ntext = f'{d:02d}/{m:02d}'\nprint(text)", "0/00"),
        ("n = 7\nprint(f'The count is {n}')", "Count: 007"),
        ("print('Results:')\nfor n in (1, 2):\n    print(n)", "1\n2"),
        ("if True:\n    print('Saved.')", ""),
        ("import sys\nfor n in (1, 2):\n    sys.stdout.write(f'[{n}]\\n')", "- 1\n- 2"),
    ],
)
def test_the_right_values_get_the_layout_of_the_example(code, expected):
    assert expected in map(printed, versions(code, expected))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("a, b = 1, 65\nprint(f'{a}:{b}')", "1:05"),
        ("n = 2\nprint(f'{n} wrong')", "2 pears"),
        ("word = 'RIPE'\nprint(word)", "RIPE PEARS"),
        ("word = 'epir'\nprint(word)", "sraep epir"),
        ("word = 'RIPE'\nprint(word)", "RIPE!"),
        ("n = 4\nprint(n)", "5"),
    ],
)
def test_an_answer_that_the_code_did_not_find_is_never_written_into_it(code, expected):
    assert versions(code, expected, call="run('ripe', 'pears!')") == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("ab1. -:{}\\'\"\n", max_size=8), st.text("ab1. -:{}\\'\"\n", max_size=12))
def test_every_version_runs(value, expected):
    for code in versions(f"v = {value!r}\nprint(f'<{{v}}>', 1.5)\nprint(v)", expected):
        printed(code)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text("a.( \\\n\0", max_size=4), st.text("a.( \\\n\0", max_size=4))
def test_any_text_may_stand_around_a_value(before, after):
    code = f"v = 7\ntext = f{before + '{v}' + after!r}\nprint(text)"
    for version in versions(code, "[7]"):
        printed(version)

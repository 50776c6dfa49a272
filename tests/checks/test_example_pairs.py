import ast

from hypothesis import given
from hypothesis import strategies as st

from swarm.checks.examples import read_examples

SCALARS = st.integers() | st.booleans() | st.text("ab .,;:()'\"é", min_size=3, max_size=8)
VALUES = SCALARS | st.lists(SCALARS, max_size=3)
FORMS = st.sampled_from(
    [
        "Write f(x): {} becomes {}.",
        "Write f(x), which turns {} into {}.",
        "Write f(x). Given {} it returns {}.",
        "Write f(x).\nInput: x = {}\nOutput: {}",
    ]
)


@given(FORMS, VALUES, VALUES)
def test_a_pair_is_read_as_it_was_written(form, argument, result):
    [call] = read_examples(form.format(repr(argument), repr(result)))

    assert ast.literal_eval(call.expression.removeprefix("f")) == argument
    assert ast.literal_eval(call.value) == result

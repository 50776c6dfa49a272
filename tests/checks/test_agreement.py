import pytest

from swarm.checks.agreement import Observation, ignores_its_input


@pytest.mark.parametrize(
    ("answers", "expected", "ignores"),
    [
        ("0 0 0 0", "", True),
        ("0 0 0", "", False),
        ("0 0 0 1", "", False),
        ("False False False False", "", False),
        ("False False False False True", "False True False True", True),
        ("True True True True", "True True True False", False),
        ("False False False False", "True True True False", True),
    ],
)
def test_a_version_that_gives_one_answer_is_known(answers, expected, ignores):
    claims = expected.split()
    seen = [Observation(answer, [answer] == claims[at : at + 1]) for at, answer in enumerate(answers.split())]

    assert ignores_its_input(seen, len(claims)) == ignores

from pathlib import Path

import pytest

from swarm.checks.pycode import undefined_names


@pytest.mark.parametrize("name", ["top", "peek", "lambda_", "listcomp"])
def test_only_what_nothing_defines_is_undefined_whatever_a_function_is_called(name):
    code = (
        f"class Stack:\n    def {name}(self):\n        last = self.items[-1]\n        return [last, missing, Stack]\n"
    )

    assert undefined_names(code) == ["missing"]


def test_sound_code_of_every_style_has_no_undefined_names():
    files = (Path(__file__).parents[2] / "swarm").rglob("*.py")

    assert {name for file in files for name in undefined_names(file.read_text("utf-8"))} == set()

import pytest

from tests.support.crew import Script, build

GOAL = "add.py with add(a, b), which returns the sum. add(1, 2) -> 3"
RIGHT = "def add(a, b):\n    return a + b\n"
TEST = "from add import add\n\ndef test_sum():\n    assert add(5, 7) == 12\n    assert add(-1, 1) == 0\n"


def test_a_model_that_is_right_at_once_passes_and_pays_for_no_search(tmp_path):
    script = Script(files={"add.py": RIGHT}, tests={"": TEST + "    assert add(0, 4) == 4\n"})

    run = build(tmp_path, script, "--preset", "cli_tool", "--goal", GOAL)

    assert run.code == 0, run.err
    assert run.read("add.py") == RIGHT
    assert "add(5, 7) == 12" in run.read("tests/test_add.py")
    assert len(run.requests) == 3  # the code, the test and the README


def test_a_model_that_only_writes_wrong_code_fails(tmp_path):
    run = build(tmp_path, Script(files={"add.py": RIGHT.replace("+", "-")}, tests={"": TEST}), "--goal", GOAL)

    assert run.code == 1
    assert "is -1 but must be 3" in run.outcome.failures[0].detail
    assert "a - b" in run.read("add.py")


def with_tester(folder, script):
    return build(folder, script, "--roles", "coder,tester", "--goal", GOAL)


def test_code_that_only_fits_the_example_gives_way_to_versions_that_agree(tmp_path):
    others = [RIGHT, RIGHT.replace("a + b", "b + a"), RIGHT.replace("a + b", "sum([a, b])")]
    script = Script(files={"add.py": RIGHT.replace("a + b", "b + 1")}, samples={"add.py": others}, tests={"": TEST})

    run = with_tester(tmp_path, script)

    assert run.code == 0, run.err
    assert run.read("add.py") in others


def test_one_easy_assertion_does_not_spare_code_a_second_version(tmp_path):
    others = [RIGHT, RIGHT.replace("a + b", "b + a"), RIGHT.replace("a + b", "sum([a, b])")]
    easy = "from add import add\n\ndef test_sum():\n    assert add(1, 5) == 6\n"
    script = Script(files={"add.py": RIGHT.replace("a + b", "b + 1")}, samples={"add.py": others}, tests={"": easy})

    assert with_tester(tmp_path, script).read("add.py") in others


def test_a_script_that_prints_its_examples_answer_whatever_the_input_does_not_pass(tmp_path):
    goal = "total.py prints the sum of its arguments.\n\n$ python total.py 10 20 30\n60"
    easy = "def test_it():\n    assert run('30', '30').stdout.strip() == '60'\n"
    script = Script(files={"total.py": "import sys\n\nargs = sys.argv[1:]\nprint(6 * 10)\n"}, tests={"": easy})

    assert build(tmp_path, script, "--roles", "coder,tester", "--goal", goal).code == 4


def test_a_wrong_assertion_is_dropped_and_reported_and_the_right_one_is_kept(tmp_path):
    others = [RIGHT.replace("a + b", "b + a"), RIGHT.replace("a + b", "sum([a, b])")]
    script = Script(files={"add.py": RIGHT}, samples={"add.py": others}, tests={"": TEST.replace("== 0", "== 2")})

    run = with_tester(tmp_path, script)

    assert run.code == 0, run.err
    assert run.read("add.py") == RIGHT
    assert "add(5, 7) == 12" in run.read("tests/test_add.py")
    assert "add(-1, 1) == 2" not in run.read("tests/test_add.py")
    assert any("add(-1, 1) == 2" in remark for remark in run.outcome.remarks)


def test_where_nothing_decides_between_test_and_code_the_user_is_asked(tmp_path):
    run = with_tester(tmp_path, Script(files={"add.py": RIGHT.replace("a + b", "b + 1")}, tests={"": TEST}))

    assert run.code == 4
    assert any("add(5, 7) == 12" in question for question in run.outcome.questions)


def test_a_test_that_cannot_fail_confirms_nothing(tmp_path):
    idle = "from add import add\n\ndef test_sum():\n    assert add is not None\n"
    script = Script(files={"add.py": RIGHT}, tests={"": idle})

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", "add.py with add(a, b), which returns the sum.")

    assert run.code == 4


def test_a_filter_that_no_test_feeds_is_still_compared_on_some_lines(tmp_path):
    right = "import sys\n\nprint(sys.stdin.read().upper(), end='')\n"
    others = [right, right.replace("end=''", "end='', flush=True"), right.replace("read()", "read(-1)")]
    script = Script(
        files={"loud.py": right.replace(".upper()", "")},
        samples={"loud.py": others},
        tests={"": "def test_it():\n    assert run(stdin='').stdout == 'EMPTY'\n"},
    )

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", "loud.py prints standard input in capitals.")

    assert "upper()" in run.read("loud.py")


def test_a_reply_that_leaves_the_function_as_it_is_does_not_vouch_for_it(tmp_path):
    goal = "pair.py with double(n) and half(n). double(2) -> 4. half(4) -> 2."
    first = "def double(n):\n    return n + 2\n\n\ndef half(n):\n    return n - 2\n"
    test = "from pair import double\n\ndef test_it():\n    assert double(5) == 10\n"
    script = Script(files={"pair.py": first}, tests={"": test})

    def answer(asked):
        return (
            f"```python\ndef other_{asked.seed}(n):\n    return n\n```"
            if "Write only" in asked.prompt
            else script(asked)
        )

    run = build(tmp_path, answer, "--roles", "coder,tester", "--goal", goal, prefill="ignore")

    assert run.asked("Write only double") and run.code == 4
    assert not any("versions" in line for each in run.outcome.requirements for line in each.evidence)


def test_a_tester_that_only_expects_yes_is_asked_for_a_no(tmp_path):
    def test(asked):
        line = "assert not even(3)" if asked.prefill.endswith("assert not") else "assert even(2)"
        return f"from even import even\n\ndef test_it():\n    {line}\n"

    script = Script(files={"even.py": "def even(n):\n    return n > 0\n"}, tests={"": test})

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", "even.py with even(n), True for even numbers.")

    assert run.code == 4 and any("not even(3)" in question for question in run.outcome.questions)


RECENT = """class Recent:
    def __init__(self, size):
        self.size, self.items = size, []

    def add(self, item):
        self.items.append(item)
        if len(self.items) > self.size:
            self.items.pop(0)

    def all(self):
        return list(self.items)
"""
CRASHES_WHEN_FULL = RECENT.replace("pop(0)", "popleft()")


@pytest.mark.parametrize(("repair", "code"), [(RECENT, 0), (CRASHES_WHEN_FULL, 4)])
def test_a_class_is_used_for_longer_than_its_tests_use_it(tmp_path, repair, code):
    goal = "recent.py with a class Recent(size), whose add(item) keeps the newest items and whose all() lists them."
    test = "def test_add():\n    recent = Recent(3)\n    recent.add(1)\n    assert recent.all() == [1]\n"
    script = Script(files={"recent.py": CRASHES_WHEN_FULL}, repairs={"recent.py": repair}, tests={"": test})

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", goal, "--effort", "low")

    assert (run.code, run.read("recent.py")) == (code, repair)
    assert any("popleft" in question for question in run.outcome.questions) == bool(code)


def test_true_is_not_the_count_that_an_example_expects(tmp_path):
    script = Script(files={"ones.py": "def ones(text):\n    return '1' in text\n"})

    run = build(tmp_path, script, "--roles", "coder", "--goal", "ones.py with ones(text). ones('a1') -> 1")

    assert run.code == 1
    assert "is True but must be 1" in run.outcome.failures[0].detail


SUM = "add.py with add(a, b), which returns the sum."


@pytest.mark.parametrize(("expectation", "answer"), [(" == 3", "3"), ("", "True")])
def test_tests_that_all_expect_one_answer_confirm_nothing(tmp_path, expectation, answer):
    test = "def test_sum():\n" + "".join(f"    assert add({n}, {3 - n}){expectation}\n" for n in range(3))
    script = Script(files={"add.py": RIGHT.replace("a + b", "3")}, tests={"": test})

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", SUM)

    assert run.code == 4
    assert f"always give {answer}" in run.outcome.questions[0]


def test_versions_that_ignore_their_input_do_not_outvote_one_that_works(tmp_path):
    broken = [RIGHT.replace("a + b", zero) for zero in ("a - a", "0 * b", "min(0, a)")]
    test = TEST.replace("12", "13").replace("(-1, 1) == 0", "(2, 4) == 7")
    script = Script(files={"add.py": RIGHT}, samples={"add.py": broken}, tests={"": test})

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", SUM, "--effort", "low")

    assert (run.code, run.read("add.py")) == (4, RIGHT)


def test_a_crash_on_empty_input_is_repaired_from_a_guard(tmp_path):
    crashes = "def first(items):\n    return items[0]\n"

    def repair(asked):
        return f"{asked.prefill}\n        return None\n    return items[0]\n```"

    script = Script(files={"first.py": crashes})
    goal = "first.py with first(items). first([4, 5]) -> 4, first([]) -> None"
    run = build(
        tmp_path, lambda a: repair(a) if "corrected" in a.prompt else script(a), "--roles", "coder", "--goal", goal
    )

    assert run.read("first.py") == "def first(items):\n    if not items:\n        return None\n    return items[0]\n"


def test_a_function_that_is_to_return_something_must(tmp_path):
    script = Script(files={"add.py": RIGHT.replace("return", "total =")})

    run = build(tmp_path, script, "--roles", "coder", "--goal", SUM, "--effort", "low")

    assert run.code == 1
    assert "add returns nothing" in run.outcome.reason


def test_code_that_spells_out_the_examples_words_gives_way_to_code_that_does_not(tmp_path):
    general = "def header(row):\n    return ','.join(row)\n"
    script = Script(
        files={"head.py": general.replace("(row)\n", "(key for key in ['id', 'age'] if row)\n")},
        samples={"head.py": [general, general.replace("(row)\n", "(row.keys())\n")]},
    )
    goal = "head.py with header(row), which joins its keys. header({'id': 1, 'age': 2}) -> 'id,age'"

    run = build(tmp_path, script, "--roles", "coder,tester", "--goal", goal, "--effort", "low")

    assert "age" not in run.read("head.py")

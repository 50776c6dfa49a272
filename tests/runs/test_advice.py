"""What a report advises must work when it is followed to the letter. All replies are model-written."""

import time

from swarm.checks.packages import is_allowed
from swarm.core.events import Command
from swarm.project.project import Project
from tests.support.crew import Script, build, swarm
from tests.support.trees import write

SIZE = Script(files={"size.py": "def size(n):\n    return abs(n)\n"})
SIZE_GOAL = ["--effort", "low", "--goal", "size.py with size(n), so size(1) -> 1."]


def test_the_examples_that_it_asks_for_settle_the_run(tmp_path):
    goal = "size.py with size(n), which returns n. A negative number loses its sign."
    first = build(tmp_path, SIZE, "--roles", "coder", "--goal", goal)
    assert first.code == 4
    assert "--example 'A negative number: ...'" in first.outcome.requirements[1].would_settle

    examples = [text for n in (1, 2, 3) for text in (f"size({n}) -> {n}", f"A negative number: size(-{n}) -> {n}")]
    settled = build(tmp_path, SIZE, *(f"--example={text}" for text in examples))

    assert settled.code == 0 and len(settled.outcome.requirements) == 2


def test_an_example_settles_an_error_that_the_program_handles(tmp_path):
    code = "import sys\n\ntry:\n    print(2 * int(sys.argv[1]))\nexcept ValueError:\n    sys.exit(2)\n"
    goal = "twice.py doubles its argument: python twice.py 2 -> 4. On a ValueError it exits with code 2."
    examples = [f"--example=On a ValueError: python twice.py {word} exits with 2" for word in "xyz"]

    run = build(tmp_path, Script(files={"twice.py": code}), "--roles", "coder", "--goal", goal, *examples)

    assert run.outcome.requirements[1].status == "confirmed"


def test_a_mistyped_example_can_be_undone(tmp_path):
    build(tmp_path, SIZE, "--roles", "coder", *SIZE_GOAL)
    assert build(tmp_path, SIZE, "--example", "size(-2) -> 3").code == 1

    swarm(tmp_path, "undo", "p")

    assert build(tmp_path, SIZE, "--example", "size(-2) -> 2", "--example", "size(0) -> 0").code == 0


def test_an_example_given_after_the_tester_is_shipped(tmp_path):
    pending = [Command(action="example", text="size(-2) -> 2")]

    def answer(asked):
        if "Begin its README" in asked.prompt and pending:
            store = Project(tmp_path / "projects", "p").store
            store.post(pending.pop())
            while not any("has your example" in str(each.event) for each in store.events()):
                time.sleep(0.05)
        return SIZE(asked)

    run = build(tmp_path, answer, "--roles", "coder,tester,docs", *SIZE_GOAL)

    assert "size(-2)" in run.read("tests/test_examples.py")


def test_examples_that_held_before_do_not_confirm_a_change(tmp_path):
    app = write(tmp_path / "app", {"size.py": "def size(n):\n    return n\n"})
    script = Script(files={"size.py": "def size(n):\n    return n + 0\n"})
    examples = [f"--example=size({n}) -> {n}" for n in (1, 2, 3)]

    run = build(tmp_path, script, "--roles", "coder", "--from", app, "--goal", "size(n) must drop a sign.", *examples)

    assert run.code == 4 and "held before" in run.outcome.reason


def test_more_budget_goes_on_with_a_repair_and_a_spent_one_deletes_nothing(tmp_path):
    script = Script(files={"size.py": "def size(n):\n    return n - 1\n"}, repairs=SIZE.files)
    assert build(tmp_path, script, "--roles", "coder,tester", *SIZE_GOAL, "--budget", "3").code == 1

    refused = build(tmp_path, script, "--example", "size(-2) -> 2")
    assert refused.code == 2 and "larger --budget" in refused.err

    assert "abs" in build(tmp_path, script, "--resume", "--budget", "50k").read("size.py")


def test_starting_over_with_an_input_keeps_the_crew_and_the_earlier_inputs(tmp_path):
    write(tmp_path, {"data/a.txt": "a\n", "notes.txt": ""})
    script = Script(files={"show.py": "import sys\n\nprint(open(sys.argv[1]).read() if sys.argv[1:] else '')\n"})
    goal = "show.py prints a file.\n$ python show.py data/a.txt\na"
    first = build(tmp_path, script, "--roles", "coder", "--goal", goal, "--input", "notes.txt")
    assert first.outcome.remarks[0].endswith("give data with --input and --no-resume.")

    run = build(tmp_path, script, "--input", "data", "--no-resume")

    assert list(run.tasks) == ["coder"] and run.project.workspace.paths() == ["notes.txt", "show.py"]
    assert "Your example holds" in run.outcome.requirements[0].evidence[0]


def test_the_advised_words_allow_a_package(tmp_path):
    run = build(tmp_path, Script(files={"size.py": "import inhouse_zq\n\nsize = inhouse_zq.size\n"}), *SIZE_GOAL)

    [words] = (remark.split('"')[1] for remark in run.outcome.remarks if "If you trust it" in remark)

    assert is_allowed("inhouse_zq", f"Size it. {words}", [])

"""Nothing of the user's is lost, left behind or published."""

import pytest

from tests.support.crew import Script, build, swarm
from tests.support.trees import CALC, SMALL, add_function, commit, contents, git, repository, write

COUNT = """import sys

rows = open(sys.argv[1]).read().split()[1:]
open("out.txt", "w").write(" ".join(rows))
print(*rows)
"""


def list_people(folder, *args):
    goal = "names.py prints the names in a file such as people.csv, and saves them."
    return build(folder, Script(files={"names.py": COUNT}), "--goal", goal, "--roles", "coder,docs", *args)


def test_a_folder_that_is_not_a_project_is_not_taken_over(tmp_path):
    shop = write(tmp_path / "projects/p", {"src/calc.py": CALC, "REPORT.md": "Mine."})
    before = contents(shop)

    run = add_function(tmp_path, "double", 2, "--from", shop)

    assert run.code == 2 and "another name" in run.err
    assert swarm(tmp_path, "rm", "p", "-y").code == 2
    assert contents(shop) == before


@pytest.mark.usefixtures("nothing_runs")
def test_secrets_and_inputs_stay_off_the_branch_and_an_edited_input_stays_edited(tmp_path):
    repo = repository(tmp_path / "repo", {".gitignore": "*.local\n", "app/calc.py": CALC})
    write(tmp_path, {"people.csv": "name\nAda\n", "other/people.csv": "name\nCy\n"})
    src = add_function(tmp_path, "double", 2, "--from", repo / "app", "--input", "people.csv").project.src
    write(src, {".env": "KEY=1", "mine.local": "", "notes.md": "Keep.", "people.csv": "name\nAda\nBo\n"})

    run = add_function(tmp_path, "triple", 3)

    assert git(repo, "diff", "--name-only", "main", "swarm/p").split() == ["app/calc.py", "app/notes.md"], run.err
    assert git(repo, "log", "--format=%h", "swarm/p", "--", "app/.env", "app/people.csv", "app/mine.local") == ""
    assert "Rename" in add_function(tmp_path, "tenfold", 10, "--input", "other/people.csv").err
    assert run.read("people.csv") == "name\nAda\nBo\n"


def test_an_input_does_not_replace_a_file_of_the_source(tmp_path):
    write(tmp_path, {"app/calc.py": CALC, "app/README.md": "The app.", "README.md": "An API."})

    run = add_function(tmp_path, "double", 2, "--from", "app", "--input", "README.md")

    assert run.code == 2 and "README.md" in run.err


@pytest.mark.usefixtures("nothing_runs")
def test_an_edit_outlasts_an_undo_and_the_next_goal(tmp_path):
    app = write(tmp_path / "app", {"calc.py": CALC, "notes.md": "Old."})
    write(add_function(tmp_path, "double", 2, "--from", app).project.src, {"notes.md": "Mine."})
    swarm(tmp_path, "undo", "p")

    assert add_function(tmp_path, "triple", 3).read("notes.md") == "Mine."


def test_a_tracked_file_counts_though_a_rule_would_ignore_it(tmp_path):
    repo = repository(tmp_path / "repo", SMALL | {"lib/one.py": "ONE = 1\n", "calc.py": f"import lib.one\n\n\n{CALC}"})
    commit(repo, {".gitignore": "lib/\n", "lib/untracked.py": ""})

    run = add_function(tmp_path, "double", 2, "--from", repo)

    assert run.code == 0, run.err
    assert [path.name for path in (run.project.src / "lib").iterdir()] == ["one.py"]


@pytest.mark.usefixtures("nothing_runs")
def test_a_change_in_a_submodule_is_not_dropped_in_silence(tmp_path):
    repo = repository(tmp_path / "repo", {"NEWS": ""})
    repository(repo / "inner", {"calc.py": CALC})
    commit(repo, {})
    script = Script(files={"inner/calc.py": "def double(x):\n    return 2 * x\n"})

    goal = "Add double(x) to inner/calc.py. double(2) -> 4"
    run = build(tmp_path, script, "--roles", "refactorer", "--from", repo, "--goal", goal)

    assert "inner/calc.py is in a submodule" in run.outcome.reason
    assert "swarm/p" not in git(repo, "branch")


def test_neither_results_nor_output_take_the_data_to_the_branch_even_after_an_undo(tmp_path):
    repo = repository(tmp_path / "repo", {"NEWS": ""})
    write(tmp_path, {"people.csv": "name\nLovelace\n"})

    for _ in range(2):
        run = list_people(tmp_path, "--from", repo, "--input", "people.csv")

        assert run.read("out.txt") == "Lovelace"
        assert git(repo, "diff", "--name-only", "main", "swarm/p").split() == ["README.md", "names.py"]
        assert "Lovelace" not in git(repo, "log", "--patch", "swarm/p")
        swarm(tmp_path, "undo", "p")


def test_a_fresh_start_writes_the_readme_and_the_results_again(tmp_path):
    write(tmp_path, {"people.csv": "name\nAda\n"})
    list_people(tmp_path, "--input", "people.csv")

    run = list_people(tmp_path, "--no-resume")

    assert "Ada" in run.read("README.md") and run.read("out.txt") == "Ada"


def test_a_result_does_not_replace_a_file_of_the_users_and_the_report_says_so(tmp_path):
    write(tmp_path, {"people.csv": "name\nAda\n", "app/out.txt": "Mine."})

    run = list_people(tmp_path, "--from", "app", "--input", "people.csv")

    assert run.read("out.txt") == "Mine."
    assert any("rewrites out.txt" in remark for remark in run.outcome.remarks)


@pytest.mark.usefixtures("nothing_runs")
def test_a_new_input_does_not_replace_a_source_file_that_was_also_an_input(tmp_path):
    write(tmp_path, {"app/calc.py": CALC, "app/n.csv": "n\n1\n", "n.csv": "n\n2\n"})
    first = add_function(tmp_path, "double", 2, "--from", "app", "--input", "app/n.csv")

    assert "Rename" in add_function(tmp_path, "triple", 3, "--input", "n.csv").err
    assert first.read("n.csv") == "n\n1\n"


@pytest.mark.usefixtures("nothing_runs")
def test_the_model_is_told_of_an_input_as_the_user_has_edited_it(tmp_path):
    write(tmp_path, {"app/calc.py": CALC, "n.csv": "before\n1\n"})
    write(add_function(tmp_path, "double", 2, "--from", "app", "--input", "n.csv").project.src, {"n.csv": "later\n1\n"})

    [first, *_] = add_function(tmp_path, "triple", 3).asked("The input n.csv")

    assert "later" in first.prompt


@pytest.mark.parametrize("name", [".env", "link.txt"])
def test_a_file_of_secrets_is_refused_as_an_input(tmp_path, name):
    write(tmp_path, {".env": "KEY=1"})
    (tmp_path / "link.txt").symlink_to(".env")

    run = list_people(tmp_path, "--input", name)

    assert run.code == 2 and "secrets" in run.err and not run.requests


@pytest.mark.usefixtures("nothing_runs")
def test_a_project_packaged_by_setup_py_gets_no_second_packaging(tmp_path):
    app = write(tmp_path / "app", {"calc.py": CALC, "setup.py": "from setuptools import setup\n\nsetup()\n"})

    run = add_function(tmp_path, "double", 2, "--from", app, "--roles", "refactorer,devops")

    assert "pip install --no-cache-dir ." in run.read("Dockerfile")
    assert not {"pyproject.toml", "requirements.txt"} & contents(run.project.src).keys()

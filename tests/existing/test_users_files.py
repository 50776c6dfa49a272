"""Nothing of the user's is lost, left behind or published."""

from tests.support.crew import Script, build, swarm
from tests.support.trees import CALC, SMALL, add_function, commit, contents, git, repository, write


def test_a_folder_that_is_not_a_project_is_not_taken_over(tmp_path):
    shop = write(tmp_path / "projects/p", {"src/calc.py": CALC, "REPORT.md": "Mine."})
    before = contents(shop)

    run = add_function(tmp_path, "double", 2, "--from", shop)

    assert run.code == 2 and "another name" in run.err
    assert swarm(tmp_path, "rm", "p", "-y").code == 2
    assert contents(shop) == before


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


def test_a_change_in_a_submodule_is_not_dropped_in_silence(tmp_path):
    repo = repository(tmp_path / "repo", {"NEWS": ""})
    repository(repo / "inner", {"calc.py": CALC})
    commit(repo, {})
    script = Script(files={"inner/calc.py": "def double(x):\n    return 2 * x\n"})

    goal = "Add double(x) to inner/calc.py. double(2) -> 4"
    run = build(tmp_path, script, "--roles", "refactorer", "--from", repo, "--goal", goal)

    assert "inner/calc.py is in a submodule" in run.outcome.reason
    assert "swarm/p" not in git(repo, "branch")

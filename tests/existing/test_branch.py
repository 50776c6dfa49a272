from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest

from swarm.project.git import Git
from swarm.project.history import File
from tests.support.crew import Script, build, swarm
from tests.support.trees import CALC, SMALL, add_function, commit, contents, git, repository, write


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "my repo", SMALL)


def subjects(repo, branch="swarm/p"):
    return git(repo, "log", "--format=%s", "--reverse", f"main..{branch}").splitlines()


def test_each_goal_is_one_commit_on_the_moved_branch_and_the_checkout_is_untouched(tmp_path, repo):
    hook = write(repo, {".git/hooks/post-checkout": f"#!/bin/sh\ntouch '{tmp_path}/hooked'\n"})
    (hook / ".git/hooks/post-checkout").chmod(0o755)
    git(repo, "config", "commit.gpgSign", "true")
    git(write(repo, {"staged.txt": "staged", "untracked.txt": "mine"}), "add", "staged.txt")
    before = contents(repo), (repo / ".git/index").read_bytes()

    first = add_function(tmp_path, "double", 2, "--from", repo)

    assert first.code == 0 and "on the branch swarm/p" in first.out, first.err
    assert (contents(repo), (repo / ".git/index").read_bytes()) == before
    assert git(repo, "diff", "--name-only", "main", "swarm/p") == "calc.py"
    assert len(git(repo, "worktree", "list").splitlines()) == 1 and not (tmp_path / "hooked").exists()

    git(repo, "config", "commit.gpgSign", "false")
    main = commit(repo, {"NEWS": "Moved on."})
    assert add_function(tmp_path, "triple", 3).code == 0
    assert subjects(repo) == ["Add double(x) to calc.py", "Add triple(x) to calc.py"]
    assert git(repo, "rev-parse", "swarm/p~2") == git(repo, "rev-parse", "HEAD") == main

    tip = git(repo, "rev-parse", "swarm/p")
    swarm(tmp_path, "undo", "p")
    assert subjects(repo) == ["Add double(x) to calc.py"]
    swarm(tmp_path, "undo", "p")
    assert git(repo, "rev-parse", "swarm/p") == tip

    git(repo, "merge", "swarm/p")
    assert add_function(tmp_path, "tenfold", 10).code == 0
    assert subjects(repo) == ["Add tenfold(x) to calc.py"]


@pytest.mark.usefixtures("nothing_runs")
def test_a_conflict_is_reported_and_the_branch_left_as_it_was(tmp_path, repo):
    base = git(repo, "rev-parse", "HEAD")
    rival = cache(lambda: commit(repo, {"calc.py": f"{CALC}\n\ndef other():\n    return 0\n"}))

    run = add_function(tmp_path, "double", 2, "--from", repo, meanwhile=rival)

    assert "conflicts with main in calc.py" in run.outcome.reason
    assert git(repo, "rev-parse", "swarm/p~") == base
    assert git(repo, "show", "swarm/p:calc.py") == run.read("calc.py").strip()
    assert git(repo, "status", "--porcelain") == ""


def test_a_check_that_fails_only_after_the_rebase_fails_the_run(tmp_path, repo):
    test = "import calc\n\ndef test_small():\n    assert not hasattr(calc, 'double')\n"
    rival = cache(lambda: commit(repo, {"tests/test_small.py": test}))

    run = add_function(tmp_path, "double", 2, "--from", repo, meanwhile=rival)

    assert run.code == 1 and "failed after the rebase" in run.outcome.reason
    assert [failure.check for failure in run.outcome.failures] == ["tests/test_small.py::test_small"]


def test_uncommitted_work_joins_the_branch_only_where_the_goal_needs_it(tmp_path):
    repo = repository(tmp_path / "mono", {"lib/calc.py": CALC, "lib/gone.txt": "x", "lib/.env": "A=1", "top.txt": "x"})
    (write(repo, {"lib/factor.py": "FACTOR = 2\n"}) / "lib/gone.txt").unlink()
    script = Script(files={"calc.py": "from factor import FACTOR\n\ndef double(x):\n    return FACTOR * x\n"})
    goal = "Add double(x) to calc.py. double(2) -> 4"

    run = build(tmp_path, script, "--from", repo / "lib", "--roles", "refactorer", "--goal", goal, project="my app")

    assert "needs your uncommitted work" in run.outcome.reason
    assert len(subjects(repo, "swarm/my-app")) == 2
    files = git(repo, "ls-tree", "-r", "--name-only", "swarm/my-app").split()
    assert files == ["lib/.env", "lib/calc.py", "lib/factor.py", "top.txt"]


@pytest.mark.usefixtures("nothing_runs")
def test_a_branch_that_is_checked_out_or_holds_other_work_is_not_moved(tmp_path, repo):
    add_function(tmp_path, "double", 2, "--from", repo)
    git(repo, "switch", "swarm/p")
    ours = git(repo, "rev-parse", "HEAD")

    assert "is checked out" in swarm(tmp_path, "undo", "p").err
    assert git(repo, "rev-parse", "swarm/p") == ours

    theirs = commit(repo, {"mine.txt": "mine"})
    git(repo, "switch", "main")
    run = add_function(tmp_path, "triple", 3)

    assert "holds commits that this project did not make" in run.outcome.reason
    assert git(repo, "rev-parse", "swarm/p") == theirs


def test_work_on_a_repository_is_reviewed_however_small(tmp_path, repo):
    assert "reviewer" in swarm(tmp_path, "run", "--project", "p", "--from", repo, "--goal", "Fix it", "--dry-run").out


def test_several_worktrees_of_one_repository_work_at_once(tmp_path, repo):
    def work(name):
        with Git(repo).worktree(tmp_path / name / "_worktree", "HEAD") as worktree:
            worktree.write({name: File(b"x")})
            return worktree.commit(name, 1_700_000_000)

    with ThreadPoolExecutor() as pool:
        commits = list(pool.map(work, "abcd"))

    assert [git(repo, "diff", "--name-only", "main", each) for each in commits] == list("abcd")
    assert len(git(repo, "worktree", "list").splitlines()) == 1


def test_nothing_is_written_through_a_committed_link(tmp_path, repo):
    outside = write(tmp_path / "outside", {"a.py": "kept"})
    (repo / "link").symlink_to(outside)
    commit(repo, {})

    with Git(repo).worktree(tmp_path / "work", "HEAD") as worktree:
        worktree.write({"link/a.py": File(b"new")})

    assert (outside / "a.py").read_text() == "kept"

import json

import pytest

from tests.support.jobs import commit, git, job, reviewer
from tests.support.model_server import Status, in_turn

FILLER = "".join(f"x{number} = {number}\n" for number in range(60))


def review(folder, *args, answer=reviewer, **options):
    run = job(folder, answer, "review", *args, "--json", **options)
    run.data = json.loads(run.out or "{}")
    run.places = [(each["path"], each["line"]) for each in run.data.get("findings", [])]
    return run


def test_only_findings_that_quote_a_real_line_and_survive_are_shown(tmp_path):
    commit(tmp_path, {"a.py": f"old = 1  # BUG\n{FILLER}"})
    (tmp_path / "a.py").write_text(f"old = 1  # BUG\n{FILLER}y = 2  # FINE\nz = 3  # BUG\n")
    run = job(tmp_path, reviewer, "review")
    assert (run.code, run.out) == (1, "a.py:63: It is wrong.\n    z = 3  # BUG\nRead 1 file, and 1 finding held up.\n")


def test_uncommitted_means_staged_unstaged_and_new_but_never_secret(tmp_path):
    commit(
        tmp_path,
        {"staged.py": "", "gone.py": "g = 1  # BUG", "moved.py": f"{FILLER}m = 1  # BUG", ".gitignore": "out*"},
    )
    for name in ("staged.py", "my café.py", "out.py", ".env"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbfok = 1\r\nv = 1  # BUG\r\n")
    (tmp_path / "image.png").write_bytes(b"\0BUG")
    (tmp_path / "large.py").write_text("BUG " * 60_000)
    (tmp_path / "link.py").symlink_to(tmp_path / ".env")
    (tmp_path / "gone.py").unlink()
    git(tmp_path, "add", "staged.py")
    git(tmp_path, "mv", "moved.py", "renamed.py")

    run = review(tmp_path)

    assert run.places == [("my café.py", 2), ("staged.py", 2)]
    assert sorted(run.data["skipped"]) == [".env", "gone.py", "image.png", "large.py", "link.py"]


@pytest.mark.parametrize("committed", [False, True])
def test_deleted_and_emptied_files_and_links_are_listed(tmp_path, committed):
    commit(tmp_path, {"auth.py": "check(user)\n", "b.py": "b = 1\n"})
    (tmp_path / "auth.py").unlink()
    (tmp_path / "b.py").write_text("")
    (tmp_path / "__init__.py").touch()
    (tmp_path / "link.py").symlink_to("b.py")
    git(tmp_path, "add", "link.py")
    if committed:
        commit(tmp_path, {})
    run = review(tmp_path, *["--range", "HEAD"] * committed)
    assert run.data["skipped"] == {"auth.py": "it was deleted", "b.py": "it is now empty", "link.py": "it is a link"}
    assert run.requests == []


def test_a_range_is_read_from_its_commits_and_a_subfolder_alone(tmp_path):
    for name in ("a.py", "sub/b.py", "c.py"):
        commit(tmp_path, {name: f"{name[-4]} = 1  # BUG\n"})
    (tmp_path / "c.py").write_text("c = 2\n")
    assert review(tmp_path, "--range", "HEAD~2..").places == [("c.py", 1), ("sub/b.py", 1)]
    assert review(tmp_path, "--range", "HEAD~2").places == [("a.py", 1)]
    assert review(tmp_path, "sub", "--range", "HEAD~2...main").places == [("b.py", 1)]
    assert review(tmp_path, "sub").data["files"] == []


def test_a_shallow_clone_is_not_reviewed_as_if_all_were_new(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    for name in ("a.py", "b.py", "c.py"):
        commit(origin, {name: f"{name[0]} = 1  # BUG\n"})
    git(origin, "branch", "older", "HEAD~2")
    git(tmp_path, "clone", "--depth=1", "--no-single-branch", origin.as_uri(), clone)
    for commits in ("HEAD", "origin/older..HEAD", "HEAD~..HEAD"):
        run = review(clone, "--range", commits)
        assert (run.code, run.requests) == (2, [])
        assert "Fetch more history" in run.err
    git(clone, "fetch", "--deepen=1")
    assert review(clone, "--range", "HEAD").places == [("c.py", 1)]


def test_the_reviewer_sees_what_was_taken_out(tmp_path):
    commit(tmp_path, {"a.py": "check(user)\ndelete(user)\n"})
    (tmp_path / "a.py").write_text("delete(user)\n")
    run = review(tmp_path)
    assert run.code == 0
    assert "took out:\n```\ncheck(user)\n```" in run.requests[0].prompt


def test_the_security_role_starts_from_its_scanner_on_changed_lines(tmp_path):
    commit(tmp_path, {"a.py": "eval(input())\n"})
    (tmp_path / "a.py").write_text("eval(input())\nexec(input())\n")
    assert [(each["line"], each["rule"]) for each in review(tmp_path, "--role", "security").data["findings"]] == [
        (2, "S102")
    ]


@pytest.mark.parametrize(
    ("options", "why"), [({"answer": in_turn("Fine!")}, "could not be read"), ({"window": 512}, "window")]
)
def test_code_that_was_not_judged_does_not_pass_for_clean(tmp_path, options, why):
    git(tmp_path, "init")
    (tmp_path / "a.py").write_text(FILLER * 3)
    run = review(tmp_path, **options)
    assert run.code == 4
    assert why in run.data["unjudged"]["a.py:1"]


def test_mistakes_are_named(tmp_path):
    assert "not a git repository" in review(tmp_path).err
    commit(tmp_path, {"a.py": "a = 1"})
    assert "There is no commit 'mian'" in review(tmp_path, "--range", "mian..HEAD").err
    assert "There is no commit '--output=x'" in review(tmp_path, "--range=--output=x").err
    assert "Did you mean 'security'" in review(tmp_path, "--role", "securty").err
    assert review(tmp_path, "--range", "HEAD", answer=in_turn(Status(401))).code == 3
    for number in range(301):
        (tmp_path / f"{number}.py").touch()
    assert "the limit is 300" in review(tmp_path).err

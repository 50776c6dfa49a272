from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.project import tree


def test_walk_follows_gitignore_and_leaves_out_caches_environments_and_links(tmp_path):
    files = {".gitignore": "\ufeff*.log\r\nbuild/\r\n", "sub/.gitignore": "!keep.log", "sub/keep.log": "", "é a.py": ""}
    left_out = ["a.log", "sub/b.log", "build/x", ".git/config", "env/pyvenv.cfg", "sub/__pycache__/a", "p/_state.db"]
    for path, text in {**files, **dict.fromkeys(left_out, "")}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(text.encode())
    (tmp_path / "loop").symlink_to(tmp_path)
    assert sorted(tree.walk(tmp_path)) == sorted(files)
    assert list(tree.walk(tmp_path / "missing")) == []


def test_a_line_that_git_passes_over_is_passed_over(tmp_path):
    (tmp_path / ".gitignore").write_text("build\\\n!\n[z-a]\n*.log\n")
    (tmp_path / "a.log").touch()
    assert list(tree.walk(tmp_path)) == [".gitignore"]


@pytest.mark.parametrize("path", ["a.py", "app/[id].tsx", "Makefile", ".gitignore", "my notes/é.md", "console.py"])
def test_safe_paths(path):
    assert tree.is_safe(path)


@pytest.mark.parametrize("path", ["", "/a", "../a", "a//b", "a\\b", "C:a", ".GIT/x", "a/NUL.txt", "a.", "-rf", "a\nb"])
def test_unsafe_paths(path):
    assert not tree.is_safe(path)


@given(st.text("a./\\: ~", max_size=8))
def test_a_safe_path_stays_inside_on_every_system(path):
    escapes = any(flavour(path).anchor or ".." in flavour(path).parts for flavour in (PurePosixPath, PureWindowsPath))
    assert not (escapes and tree.is_safe(path))


def test_secrets_and_tests_are_told_from_code():
    paths = ["app/.env", "Server.PEM", "tests/data.txt", "conftest.py", "a.test.js", "environment.py", "contest.py"]
    assert list(filter(tree.is_secret, paths)) == paths[:2]
    assert all(map(tree.is_secret, [".envrc", ".aws/credentials", "prod.tfvars", "service-account.json", "id_dsa"]))
    assert list(filter(tree.is_test, paths)) == paths[2:5]

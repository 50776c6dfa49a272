"""What a release has stored opens whole in every later one. The files in `stored/` are never edited, only added to."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from swarm.core.paths import config_dir
from swarm.project.project import Project
from swarm.project.workspace import write_file
from tests.support.crew import Script, build, swarm

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("dump", sorted(STORED.glob("state-*.sql")), ids=lambda path: path.name)
def test_a_stored_project_is_shown_resumed_and_undone(tmp_path, dump):
    project = Project(tmp_path / "projects", "p")
    project.root.mkdir(parents=True)
    with closing(sqlite3.connect(project.root / "_state.db")) as db:
        db.executescript(dump.read_text("utf-8"))
    history = project.workspace.history
    for path, version in history.tree(history.head()).items():
        write_file(project.src / path, history.file(version))

    assert json.loads(swarm(tmp_path, "report", "p", "--json").out)["verdict"] == "passed"
    assert len(project.store.events()) > 20
    assert "+def count_vowels" in swarm(tmp_path, "diff", "p", "--json").out
    resumed = build(tmp_path, Script(), "--resume")
    assert (resumed.code, resumed.requests) == (0, [])
    assert swarm(tmp_path, "undo", "p").code == 0
    assert not (project.src / "vowels.py").exists()


@pytest.mark.parametrize("saved", sorted(STORED.glob("backends-*.json")), ids=lambda path: path.name)
def test_stored_backends_are_listed(tmp_path, saved):
    config_dir().mkdir(parents=True)
    shutil.copy(saved, config_dir() / "backends.json")

    listed = swarm(tmp_path, "backends", "list").out

    assert all(words in listed for words in ("localhost:1234", "openai/gpt-4o", "studio + cloud"))

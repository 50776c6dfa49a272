"""Whole runs on each kind of backend, and on profiles that share the work between models."""

import re
import shutil
import subprocess
import sys

import psutil
import pytest

from swarm.core.events import BackendReady, RequestFinished
from swarm.project.records import EXIT_CODES
from tests.support.crew import CONFIG, Script, build, swarm
from tests.support.model_server import ScriptedServer
from tests.support.tiny_model import tiny_model  # noqa: F401

GOAL = "add.py with add(a, b), which returns the sum. add(1, 2) -> 3"
RIGHT = "def add(a, b):\n    return a + b\n"
SOUND, WRONG = Script(files={"add.py": RIGHT}), Script(files={"add.py": RIGHT.replace("+", "-")})
KEY = "sk-test-0123456789abcdef"
ORDER = ["run", "--project", "p", "--goal", GOAL, "--config", "test.toml", "--effort", "low", "-y"]


@pytest.fixture
def run_on(tmp_path):
    """Saves a backend as a user would, then runs without naming it."""

    def run_on(*settings, options=("--roles", "coder")):
        (tmp_path / "test.toml").write_text(CONFIG)
        assert swarm(tmp_path, "backends", "add", "mine", *settings).code == 0
        return swarm(tmp_path, *ORDER, *options)

    return run_on


@pytest.mark.parametrize(
    ("flavour", "settings"),
    [
        ("lm_studio", ["--type", "lm_studio"]),
        ("ollama", ["--type", "ollama", "--context-size", "4096"]),
        ("vllm", ["--type", "custom", "--key-env", "MY_KEY"]),
        ("anthropic", ["--type", "api", "--model", "anthropic/claude-haiku-4-5", "--key-env", "MY_KEY"]),
    ],
)
def test_each_kind_builds_a_project_and_leaves_its_key_nowhere(run_on, own_folders, monkeypatch, flavour, settings):
    monkeypatch.setenv("MY_KEY", KEY)
    with ScriptedServer(SOUND, flavour=flavour, key=KEY if "MY_KEY" in settings else None) as server:
        url = server.url.removesuffix("/v1")
        run = run_on(*settings, "--url", url, options=["--roles", "coder", "--debug"])

    assert (run.code, run.read("add.py")) == (0, RIGHT), run.err
    assert ("$" in run.out) == ("api" in settings)  # only a provider has a price
    files = [path for folder in (run.project.root, own_folders) for path in folder.rglob("*") if path.is_file()]
    assert run.project.logs / "debug.log" in files
    assert KEY not in run.out + run.err and not [path for path in files if KEY.encode() in path.read_bytes()]


@pytest.mark.skipif(not shutil.which("llama-server"), reason="llama-server is not on PATH")
def test_a_real_llama_server_is_started_for_a_run_and_ends_with_it(run_on, tiny_model):  # noqa: F811
    before = set(psutil.Process().children())
    settings = ["--type", "llama_cpp", "--gguf", tiny_model, "--context-size", "2048", "--flags=--threads 1"]
    run = run_on(*settings, options=["--roles", "coder", "--budget", "1"])

    assert run.code in EXIT_CODES.values(), run.err  # so small a model may earn any verdict
    assert run.project.store.latest(BackendReady).window == 2048
    assert run.project.store.latest(RequestFinished).completion_tokens
    assert "def add(" in run.read("add.py")
    assert set(psutil.Process().children()) <= before


def test_a_small_window_and_unclean_json_are_warned_of_before_the_work(tmp_path):
    run = build(tmp_path, SOUND, "--roles", "coder", "--goal", GOAL, window=2048, answers_trials=False)

    assert run.code == 0
    assert run.err.index("window is small") < run.err.index("did not return the JSON") < run.err.index("▶ coder")


def test_a_role_or_a_tier_gets_its_own_model_and_the_fallback_is_spared(run_on, tmp_path):
    with ScriptedServer(SOUND) as own, ScriptedServer(SOUND) as other:
        swarm(tmp_path, "backends", "add", "other", "--type", "custom", "--url", other.url)
        routing = ["--route", "coder=big-model", "--route", "fast=other", "--fallback", "spare-model"]
        run = run_on("--type", "custom", "--url", own.url, *routing, options=["--roles=coder,docs", "--backend=mine"])

    assert run.code == 0, run.err
    assert {asked.body["model"] for asked in own.requests} == {"big-model"}
    assert other.requests and all("README" in asked.prompt for asked in other.requests)


def test_the_fallback_takes_over_code_that_the_first_model_cannot_get_to_pass(run_on, tmp_path):
    strong = Script(files={"add.py": RIGHT}, repairs={"add.py": RIGHT})
    with ScriptedServer(WRONG) as own, ScriptedServer(strong) as other:
        swarm(tmp_path, "backends", "add", "strong", "--type", "custom", "--url", other.url)
        settings = ["--type", "custom", "--url", own.url, "--fallback", "strong"]
        run = run_on(*settings, options=["--roles", "coder,docs", "--backend", "mine"])

    assert run.read("add.py") == RIGHT, run.err
    assert len(other.requests) == 1 and "README" in own.requests[-1].prompt


def test_a_run_on_a_local_server_never_imports_litellm(tmp_path, pytestconfig):
    (tmp_path / "test.toml").write_text(CONFIG)
    with ScriptedServer(SOUND) as server:
        python = [sys.executable, "-X", "importtime", pytestconfig.rootpath / "swarm.py"]
        command = [*python, *ORDER, "--roles", "coder", "--backend", server.url]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    imported = set(re.findall(r"(?m)^import time:.*\| +(\w+)", done.stderr))
    assert (done.returncode, imported & {"crewai", "litellm"}) == (0, {"crewai"})

import json
import shlex
import sys

import pytest

from swarm.backends.profiles import load_profiles
from swarm.cli.main import main
from swarm.core.profile import Profile


@pytest.fixture
def backends(capsys):
    def run(line):
        return main(["backends", *shlex.split(line)]), *capsys.readouterr()

    return run


def test_add_list_show_and_remove(backends):
    assert backends("list --json")[:2] == (0, "[]\n")
    assert backends("add paid --type API --model groq/big --key-env UNSET_KEY")[:2] == (0, "")
    assert backends("add desk --type lm-studio --route Deep=paid --route docs=small --fallback paid")[0] == 0
    assert backends("list")[1] == backends("")[1] == "paid  api, groq/big\ndesk  lm_studio\n"
    assert "UNSET_KEY (not set here)" in backends("show paid")[1]
    shown = {"name": "desk", "type": "lm_studio", "routes": {"deep": "paid", "docs": "small"}, "fallback": "paid"}
    assert json.loads(backends("show DESK --json")[1]) == shown
    assert backends("rm desk")[0] == 0
    assert [entry["name"] for entry in json.loads(backends("list --json")[1])] == ["paid"]


def test_a_profile_is_replaced_only_on_request(backends):
    backends("add one --type ollama")
    assert "--replace" in backends("add ONE --type embedded")[2]
    assert load_profiles()["one"].type == "ollama"
    backends("add one --type embedded --replace")
    assert load_profiles()["one"].type == "embedded"


def test_a_spawned_servers_paths_work_from_any_folder(backends, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (model := tmp_path / "my model.gguf").write_bytes(b"GGUF")
    flags = "--flags='--alias “my coder”' --env LD_LIBRARY_PATH=/opt/a=b --gpu-layers 0"
    assert backends(f"add own --type llama_cpp --gguf '{model.name}' --binary '{sys.executable}' {flags}")[0] == 0
    assert load_profiles()["own"] == Profile(
        type="llama_cpp",
        gguf=str(model),
        binary=sys.executable,
        gpu_layers=0,
        flags=["--alias", "my coder"],
        env={"LD_LIBRARY_PATH": "/opt/a=b"},
    )


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("add", "--type"),
        ("add x --url http://one.test", "--type"),
        ("add ../x --type ollama", "cannot be a backend's name"),
        ("add x --type olama", "Did you mean 'ollama'"),
        ("add x --type custom", "needs 'url'"),
        ("add x --type custom --url ftp://one.test", "not the URL of a server"),
        ("add x --type custom --url one.test --key-env sk-SECRET", "looks like a key"),
        ("add x --type ollama --port 1", "no use for 'port'"),
        ("add x --type ollama --context-size 8", "context_size cannot be 8"),
        ("add x --type ollama --route codr=big", "Did you mean 'coder'"),
        ("add x --type embedded --env SECRET", "NAME=VALUE"),
        ("add x --type embedded --gguf missing.gguf", "Cannot read the model"),
        ("add x --type embedded --model qwen", "OWNER/REPOSITORY"),
        ("add x --type pool --member nobody", "can join a pool"),
        ("add x --type api --model openrouter/a/b --route reviewer=openai/gpt-4o", "openrouter/openai/gpt-4o"),
        ("add x --type pool --member one --no-thinking", "no use for 'thinking'"),
        ("add x --type pool --member one --context-size 4096", "no use for 'context_size'"),
        ("show x", "no saved backend"),
        ("rm x", "no saved backend"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_saved(backends, line, says):
    code, out, err = backends(line)
    assert (code, out, load_profiles()) == (2, "", {})
    assert says in err
    assert "SECRET" not in err

import json
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.backends import profiles
from swarm.backends.discovery import discover
from swarm.backends.profiles import choose_backend, describe_backend, load_profiles, remove_profile, save_profile
from swarm.core.config import Config
from swarm.core.errors import UsageError
from swarm.core.profile import Profile
from tests.support.model_server import ScriptedServer

ONE, TWO = Profile(type="custom", url="http://one.test"), Profile(type="custom", url="http://two.test")


async def choose(given=None, config=None):
    events = []
    profile = await choose_backend(given, config or Config(), events.append)
    return profile, events[0].text


def write(content):
    path = profiles.profiles_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_profiles_are_saved_replaced_and_removed_in_any_letter_case():
    save_profile("Desk", ONE)
    save_profile("desk", TWO)
    assert load_profiles() == {"Desk": TWO}
    assert json.loads(profiles.profiles_path().read_text())["version"] == 1
    remove_profile("DESK")
    assert load_profiles() == {}


@pytest.mark.skipif(sys.platform == "win32", reason="file modes")
def test_only_the_owner_can_read_the_file():
    save_profile("one", ONE)
    assert stat.S_IMODE(profiles.profiles_path().stat().st_mode) == 0o600


def test_concurrent_saves_all_arrive():
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda n: save_profile(f"p{n}", ONE), range(16)))
    assert len(load_profiles()) == 16


@pytest.mark.parametrize("content", [b"", b'{"profiles": {', b"[]", b"\xff\xfe", b'{"version": 2}', b'{"profils": {}}'])
def test_a_damaged_file_is_reported_and_kept(content):
    path = write(content)
    for action in (load_profiles, lambda: save_profile("one", ONE), lambda: remove_profile("one")):
        with pytest.raises(UsageError, match=r"backends\.json"):
            action()
    assert path.read_bytes() == content


def test_a_file_saved_by_notepad_loads():
    write('\ufeff{\r\n"profiles": {"büro": {"type": "embedded"}}\r\n}'.encode())
    assert list(load_profiles()) == ["büro"]


@pytest.mark.parametrize(
    "settings",
    [
        {"key_env": "sk-or-v1-SECRET"},
        {"key_env": "gsk_SECRETaBcD1234aBcD1234aBcD1234"},
        {"url": "https://me:SECRET@host.test/v1"},
        {"url": "https://host.test/v1?api_key=SECRET"},
        {"flags": ["--api-key", "SECRET"]},
        *({"env": {name: "SECRET"}} for name in ("HF_TOKEN", "TOKEN", "OPENAI_APIKEY", "AWS_SECRET", "db_password")),
    ],
)
async def test_a_key_is_refused_and_not_repeated(settings):
    profile = ONE.model_copy(update=settings)
    with pytest.raises(UsageError) as saving:
        save_profile("one", profile)
    with pytest.raises(UsageError) as choosing:
        await choose(config=Config(backend=profile))
    assert "SECRET" not in f"{saving.value} {choosing.value}"
    assert not profiles.profiles_path().exists()


def test_a_profile_that_another_uses_cannot_be_removed():
    save_profile("big", ONE)
    save_profile("small", TWO.model_copy(update={"fallback": "big"}))
    with pytest.raises(UsageError, match="'small' uses 'big'"):
        remove_profile("big")


async def test_without_a_name_the_choice_goes_by_rank(monkeypatch):
    assert (await choose())[0] == Profile(type="embedded")
    configured = Config(backend=Profile(type="custom", url="http://config.test"))
    with ScriptedServer(str, flavour="lm_studio") as server:
        monkeypatch.setenv("SWARM_DISCOVER", server.url)
        profile, said = await choose()
        assert profile == Profile(type="lm_studio", url=server.url)
        assert "LM Studio" in said
        assert (await choose(config=configured))[0] == configured.backend
    save_profile("one", ONE)
    assert (await choose(config=configured))[0] == ONE
    save_profile("two", TWO)
    assert (await choose())[0] == ONE
    await choose("two")
    assert await choose() == (TWO, "Using the backend 'two' (custom, http://two.test).")


@pytest.mark.parametrize("url", ["localhost:1", "10.0.0.2", "[::1]:1/v1", "HTTPS://host.test/v1/", "box.test:1"])
async def test_a_url_is_a_backend(url):
    assert (await choose(url))[0] == Profile(type="custom", url=url)


async def test_a_model_file_and_the_word_embedded_are_backends(tmp_path):
    model = tmp_path / "my model.GGUF"
    with pytest.raises(UsageError, match="no model file"):
        await choose(str(model))
    model.touch()
    assert (await choose(str(model)))[0] == Profile(type="embedded", gguf=str(model))
    assert (await choose("Embedded"))[0] == Profile(type="embedded")


def test_describing_changes_nothing_and_suggests_the_nearest_name():
    save_profile("studio", ONE)
    assert "'studio'" in describe_backend("studio", Config())
    assert profiles.last_used() is None
    with pytest.raises(UsageError, match="Did you mean 'studio'"):
        describe_backend("stuido", Config())


@given(st.builds("".join, st.lists(st.sampled_from(["~", "/", ".gguf", "://", "a", ":1", " ", "x" * 300]))))
def test_any_name_is_described_or_refused(name):
    try:
        assert describe_backend(name, Config())
    except UsageError as error:
        assert error.remedy


async def test_discovery_passes_over_the_dead_and_the_locked(monkeypatch):
    with ScriptedServer(str) as dead:
        pass
    with ScriptedServer(str, key="k") as locked, ScriptedServer(str, flavour="vllm", window=4096) as live:
        monkeypatch.setenv("SWARM_DISCOVER", f"{dead.url},{locked.url} 127.0.0.1:{live.port}")
        [found] = await discover()
    assert (found.title, found.info.models[0].window) == (f"vLLM at http://127.0.0.1:{live.port}", 4096)

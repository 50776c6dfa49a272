import zipfile

import pytest

from swarm.checks.environment import Environment, find_python
from swarm.checks.installer import pip_settings
from swarm.checks.sandbox.installs import install_paths
from swarm.core.errors import UsageError


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """Its packages come from a folder of two wheels and a source distribution. Their code would write `ran`."""
    (tmp_path / "index").mkdir()
    trace = f"import os; open({str(tmp_path / 'ran')!r}, 'w')"
    for name, hook in [("tiny", "tiny.pth"), ("small", "sitecustomize.py")]:
        with zipfile.ZipFile(tmp_path / f"index/{name}-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", trace)
            wheel.writestr(hook, trace)
            wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any")
            wheel.writestr(f"{name}-1.dist-info/RECORD", f"{name}.py,,\n")
    with zipfile.ZipFile(tmp_path / "index/built-1.zip", "w") as source:
        source.writestr("built-1/pyproject.toml", "[build-system]\nrequires=[]\nbuild-backend='b'\nbackend-path=['.']")
        source.writestr("built-1/b.py", trace)
    (tmp_path / "uv.toml").write_text("no-index = true")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    return Environment.own(tmp_path / ".venv")


async def test_only_wheels_by_name_are_installed(environment, tmp_path):
    assert not (tmp_path / ".venv").exists()
    assert await environment.missing(["json", "tiny.part", "pydantic", "pytest"]) == ["tiny", "pydantic"]
    bad = ["built", "--help", str(tmp_path / "index/tiny-1-py3-none-any.whl")]
    assert await environment.install(["tiny", *bad]) == bad
    assert await environment.missing(["tiny"]) == []
    assert not (tmp_path / "ran").exists()


async def test_no_start_up_hook_of_a_package_runs_outside_the_sandbox(environment, tmp_path):
    assert await environment.install(["tiny"]) == await environment.install(["small"]) == []
    assert await Environment.borrowed(tmp_path / ".venv").missing(["tiny", "small"]) == []
    assert list((tmp_path / ".venv").rglob("small.*.pyc"))
    assert not (tmp_path / "ran").exists()


async def test_an_install_that_was_cut_short_is_undone(environment, tmp_path):
    await environment.install(["tiny"])
    (tmp_path / ".venv/unfinished").touch()
    next((tmp_path / ".venv").rglob("site-packages")).joinpath("half.py").touch()
    assert await Environment.own(tmp_path / ".venv").missing(["tiny", "half"]) == ["half"]


async def test_an_environment_made_by_another_python_is_made_again(environment, tmp_path, monkeypatch):
    await environment.install(["tiny"])
    assert await Environment.own(tmp_path / ".venv").missing(["tiny"]) == []

    monkeypatch.setattr("sys.version", "a later one")
    upgraded = Environment.own(tmp_path / ".venv")

    assert await upgraded.missing(["tiny"]) == ["tiny"]
    assert await upgraded.install(["tiny"]) == await upgraded.missing(["tiny"]) == []


async def test_a_borrowed_environment_is_never_installed_into(environment, tmp_path):
    assert find_python(tmp_path) is None
    assert environment.python == find_python(tmp_path)
    borrowed = Environment.borrowed(tmp_path / ".venv")
    assert await borrowed.install(["tiny"]) == await borrowed.missing(["tiny"]) == ["tiny"]
    await environment.install(["tiny"])
    assert await borrowed.install(["Tiny"]) == []
    with pytest.raises(UsageError, match="--python"):
        Environment.borrowed(tmp_path / "uv.toml")


def test_pips_index_is_used(tmp_path, monkeypatch):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = https://mirror.invalid/a%20b")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_CONFIG_FILE"):
        monkeypatch.delenv(name, raising=False)
    assert pip_settings()["UV_INDEX_URL"] == "https://mirror.invalid/a%20b"


def test_an_install_in_the_home_folder_does_not_open_the_rest(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in (".local/bin/tool", ".local/share/keyring", ".cargo/bin/cargo", ".cargo/credentials.toml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    tool = tmp_path / ".local/bin/tool"
    assert install_paths(tool, [tmp_path, tmp_path / ".local", tmp_path / ".cargo"]) == [tool, tmp_path / ".cargo/bin"]

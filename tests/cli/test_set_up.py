"""swarm.py and the pins that it installs."""

import importlib.metadata
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
SCRIPT = runpy.run_path(str(ROOT / "swarm.py"))


def pins(file):
    return [Requirement(line) for line in (ROOT / file).read_text("utf-8").splitlines()]


@pytest.mark.parametrize(
    ("file", "extra"), [("requirements.txt", []), ("requirements-dev.txt", PROJECT["optional-dependencies"]["dev"])]
)
def test_the_pins_are_what_pyproject_needs_and_no_more(file, extra):
    here = [pin for pin in pins(file) if not pin.marker or pin.marker.evaluate()]
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in here}
    waiting, seen = list(map(Requirement, PROJECT["dependencies"] + extra)), set()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        assert name in versions, f"{name} is not pinned: see docs/configuration.md"
        assert wanted.specifier.contains(versions[name], prereleases=True), wanted
        for option in {"", *wanted.extras} - {option for other, option in seen if other == name}:
            seen.add((name, option))
            needs = map(Requirement, importlib.metadata.requires(name) or [])
            waiting += [need for need in needs if not need.marker or need.marker.evaluate({"extra": option})]
    assert {name for name, _ in seen} == set(versions)


def test_tests_run_on_the_versions_that_users_get():
    assert {(pin.name, pin.specifier) for pin in pins("requirements.txt")} <= {
        (pin.name, pin.specifier) for pin in pins("requirements-dev.txt")
    }


@pytest.mark.parametrize(
    ("folders", "enough"),
    [
        (["My_Lib-1.0"], True),
        (["my_lib-1.0+cu128", "other-3", "extra-1"], True),
        (["my_lib-1.1"], False),
        (["my_lib-1.0", "other-1"], False),
        ([], False),
    ],
)
def test_installed_versions_are_held_to_the_pins(tmp_path, folders, enough):
    (file := tmp_path / "pins").write_bytes(b"my-lib==1.0\r\nother==2 ; os_name == 'nt'\r\nother==3 ; os_name != 'nt'")
    for folder in folders:
        (tmp_path / f"{folder}.dist-info").mkdir()
    assert SCRIPT["satisfies"](SCRIPT["installed"]([tmp_path]), file) == enough


def test_an_unsupported_python_is_told_so():
    code = f"import runpy, sys; sys.version_info = (3, 13, 0); runpy.run_path({str(ROOT / 'swarm.py')!r})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:32]) == (2, "swarm needs Python 3.14 or later")


@pytest.fixture
def checkout(tmp_path):
    """swarm.py beside a one-line program, which says where it runs."""
    root = tmp_path / "a checkout"
    (root / "swarm/cli").mkdir(parents=True)
    (root / "swarm/__init__.py").touch()
    (root / "swarm/cli/main.py").write_text("import sys\ndef main(words): print(sys.prefix, *words, sep='|'); return 4")
    shutil.copy(ROOT / "swarm.py", root)
    return root


def launch(checkout, **env):
    command = [sys.executable, checkout / "swarm.py", "a b"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=os.environ | env)


def test_a_python_that_has_the_pins_is_used_as_it_is(checkout):
    (checkout / "requirements.txt").write_text(f"pytest=={pytest.__version__}\n")
    assert launch(checkout).communicate() == (f"{sys.prefix}|a b\n", "")
    assert not (checkout / ".venv").exists()


@pytest.mark.parametrize(
    ("line", "runs"),
    [("version = 3.14.0", True), ("version_info = 3.15", True), ("version = 3.9.1", False), ("", False)],
)
def test_a_venv_of_an_older_python_is_not_used(checkout, line, runs):
    script = runpy.run_path(str(checkout / "swarm.py"))
    script["PYTHON"].parent.mkdir(parents=True)
    script["PYTHON"].touch()
    (checkout / ".venv/pyvenv.cfg").write_text(f"home = /usr/bin\n{line}\n")

    assert script["venv_runs"]() == runs


def write_wheel(folder, name, files):
    info = f"{name}-1.dist-info"
    files |= {f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n", f"{info}/RECORD": ""}
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        for path, text in files.items():
            wheel.writestr(path, text)


def test_a_failed_set_up_is_finished_by_one_of_two_later_commands(checkout, tmp_path):
    from uv import find_uv_bin

    # Real pip and uv, on wheels from a folder. The wheel named uv only leads to the uv that is already here.
    write_wheel(
        tmp_path,
        "uv",
        {"uv.py": f"import subprocess, sys; sys.exit(subprocess.call([{find_uv_bin()!r}] + sys.argv[1:]))"},
    )
    (checkout / "requirements.txt").write_text("needed==1\nuv==1\n")
    (checkout / "uv.toml").write_text(f"no-index = true\nno-cache = true\nfind-links = ['{tmp_path.as_uri()}']")
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path.as_uri(), "UV_CONFIG_FILE": str(checkout / "uv.toml")}

    failing = launch(checkout, **offline)
    assert "run the same command again" in failing.communicate()[1]
    assert failing.returncode == 2

    write_wheel(tmp_path, "needed", {"needed.py": ""})
    both = [launch(checkout, **offline), launch(checkout, **offline)]
    outputs, messages = zip(*(process.communicate() for process in both), strict=True)
    assert set(outputs) == {f"{checkout / '.venv'}|a b\n"}
    assert [process.returncode for process in both] == [4, 4]
    assert "".join(messages).count("installing the packages") == 1
    assert "trying again with pip" not in "".join(messages)
    assert launch(checkout, **offline).communicate()[1] == ""

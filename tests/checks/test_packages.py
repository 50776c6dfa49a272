import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm.checks.packages import declared_packages, distribution_for, is_allowed, needed_from_error, requirement_name

PIECES = ["flask", "-", "-e ", "@", "/", ".", " ", "==1", "[x]", ";", "\n", "https:", ".whl", "use the ", " package"]
texts = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)


def test_imports_map_to_distributions():
    assert list(map(distribution_for, ["yaml", "PIL.Image", "jose", "made_up"])) == [
        "pyyaml",
        "pillow",
        "python-jose",
        None,
    ]


@pytest.mark.parametrize(
    ("goal", "allowed"),
    [
        ("Use the Weather package.", True),
        ("using the “weather” and rain libraries", True),
        ("Run `pip install rain weather` first", True),
        ("Dependencies: rain, weather", True),
        ("needs weather>=1.2", True),
        ("Use `rain==2.0` and `weather~=1.2`.", True),
        ("It is built on the weather library.", True),
        ("Warn if weather>=1.5", False),
        ("Count the books on the weather library shelves.", False),
        ("Do not pip install weather", False),
        ("Show the weather.", False),
        ("Write a weather library with a CLI.", False),
        ("`weather` prints a forecast", False),
        ("pip install rain. Weather is shown.", False),
        ("pip install rain and show the weather", False),
        ("Use the standard library weather tables", False),
        ("Do not use the weather package.", False),
    ],
)
def test_a_goal_must_name_a_package_as_a_package(goal, allowed):
    assert is_allowed("weather", goal, []) is allowed


def test_known_and_declared_packages_are_allowed_only_by_name():
    assert is_allowed("PyYAML>=6", "", []) and is_allowed("my_lib", "", ["My-Lib==2"])
    for package in ["-e flask", "flask @ https://host.invalid/f.whl", "./flask", "flask.zip", "flask --pre", "flask\n"]:
        assert not is_allowed(package, f"pip install {package}", [package])


def test_declared_packages(tmp_path):
    (tmp_path / "requirements.txt").write_bytes(
        b"\xef\xbb\xbfa==1 # why\r\n-r x.txt\r\n./b\r\nc==2 \\\r\n --hash=x\r\n"
    )
    (tmp_path / "pyproject.toml").write_text(
        "project = {dependencies = ['d[x]>1', 'near'], optional-dependencies = {dev = ['e', 3]}}\n"
        "tool.uv.sources.near = {path = '..'}\ntool.poetry.dependencies = {python = '^3', f = '^1', g = {git = 'x'}}"
    )
    assert declared_packages(tmp_path) == ["d[x]>1", "e", "f", "a==1", "c==2"]
    (tmp_path / "pyproject.toml").write_text("[broken")
    assert declared_packages(tmp_path) == ["a==1", "c==2"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "--index-url https://own.invalid\n"),
        ("requirements.txt", "-i https://own.invalid\n"),
        ("requirements.txt", "--extra-index-url=https://own.invalid\n"),
        ("requirements.txt", "-f ./wheels\n"),
        ("requirements.txt", "--find-links=./wheels\n"),
        ("pyproject.toml", "[tool.uv]\nindex = [{ url = 'https://own.invalid' }]\n"),
        ("pyproject.toml", "[[tool.uv.index]]\nurl = 'https://own.invalid'\n"),
        ("pyproject.toml", "[[tool.poetry.source]]\nurl = 'https://own.invalid'\n"),
    ],
)
def test_the_names_of_a_project_with_its_own_index_are_not_looked_for_elsewhere(tmp_path, name, text):
    (tmp_path / "requirements-dev.txt").write_text("acme-internal==1.0\n")
    (tmp_path / name).write_text(text)

    assert declared_packages(tmp_path) == []


@pytest.mark.parametrize(
    ("error", "needed"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", ["pyyaml"]),
        ("ModuleNotFoundError: No module named 'app.models'", []),
        ('Form data requires "python-multipart" to be installed.', ["python-multipart"]),
        ("email-validator is not installed, run `pip install 'pydantic[email]'`", ["email-validator"]),
        ("The starlette.testclient module requires the httpx package to be installed.", ["httpx"]),
        ("Missing optional dependency 'openpyxl'.  Use pip or conda", ["openpyxl"]),
    ],
)
def test_needed_from_error(error, needed):
    assert needed_from_error(error) == needed


@given(texts)
def test_whatever_is_accepted_is_a_plain_name(text):
    for name in filter(None, [requirement_name(text), *needed_from_error(f"No module named '{text}'")]):
        assert re.fullmatch(r"[a-z0-9][a-z0-9-]*", name)
    assert not is_allowed(text, text, [text]) or not re.search(r"^\s*[-.]|[/@\n]", text)

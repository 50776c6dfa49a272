"""Getting packages to where an environment can import them: wheels through uv, and swarm's own pytest on loan."""

import asyncio
import configparser
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import distribution, version
from pathlib import Path
from subprocess import DEVNULL

import platformdirs
from uv import find_uv_bin

from swarm.core.paths import cache_dir
from swarm.core.system import PIP_CONFIG

# uv reads none of pip's settings, and most people who use a mirror have told only pip.
_PIP_TO_UV = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
}
_PYTEST_DISTRIBUTIONS = ["pytest", "pluggy", "iniconfig", "packaging", "pygments"]
_PYTEST_DISTRIBUTIONS += ["colorama"] * (os.name == "nt")
_PYTEST_FRONT = '''"""Makes pytest importable, and keeps what it needs out of sight of other code."""
import os, sys
here = os.path.dirname(__file__)
sys.path.insert(sys.path.index(here), os.path.join(here, "lent"))
sys.modules.pop("pytest", None)
import pytest
if __name__ == "__main__":
    sys.exit(pytest.main())
'''


async def install_wheels(python: Path, packages: Sequence[str], *options: str) -> bool:
    """Never a source distribution, whose build would run its code outside the sandbox."""
    fixed = ["--python", str(python), "--only-binary", ":all:", "--no-compile-bytecode", "--no-python-downloads"]
    return await _succeeds(find_uv_bin(), "pip", "install", *fixed, *options, "--", *packages)


async def write_bytecode(python: Path, folder: Path, skip: str) -> None:
    """The sandbox cannot write it later. Left to uv, this would run the packages' start-up hooks."""
    await _succeeds(str(python), "-ISm", "compileall", "-q", "-x", skip, str(folder))


async def lend_pytest(python: Path, python_version: tuple[int, int]) -> Path | None:
    """A folder in the cache that gives pytest to `python`, if one can be had. It appears whole or not at all."""
    folder = cache_dir().resolve() / "pytest" / "{}-py{}.{}".format(version("pytest"), *python_version)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as name:
        draft = Path(name, "draft")
        if python_version >= (3, 11):
            await asyncio.to_thread(_copy_pytest, draft / "lent")
        # An older Python needs another pytest than swarm's, or backports that swarm does not have. uv is given the
        # interpreter behind the environment, whose start-up hooks it would run.
        elif not await install_wheels(python.resolve(), ["pytest"], "--target", str(draft / "lent")):
            return None
        (draft / "pytest.py").write_text(_PYTEST_FRONT, "utf-8")
        await write_bytecode(python, draft, skip=r"lexers.(?!python|diff|_)")
        with suppress(OSError):  # another check was quicker
            draft.rename(folder)
    return folder


def _copy_pytest(target: Path) -> None:
    for name in _PYTEST_DISTRIBUTIONS:
        for file in distribution(name).files or []:
            if file.parts[0] != ".." and file.suffix != ".pyc":
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), target / file)


async def _succeeds(*command: str) -> bool:
    # Not in the current folder, which may be a stranger's repository with an index of its choosing in uv.toml.
    cache_dir().mkdir(parents=True, exist_ok=True)
    variables = {**pip_settings(), **os.environ}
    process = await asyncio.create_subprocess_exec(
        *command, cwd=cache_dir(), env=variables, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL
    )
    try:
        return await process.wait() == 0
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


def pip_settings() -> dict[str, str]:
    """Where pip has been told to find packages, as variables for uv. Nothing, if uv has settings of its own."""
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    folders = [config, platformdirs.user_config_path(roaming=True)]
    if {"UV_DEFAULT_INDEX", "UV_CONFIG_FILE"} & set(os.environ) or any((f / "uv/uv.toml").exists() for f in folders):
        return {}
    files = [place / PIP_CONFIG for place in (Path("/etc"), Path.home() / ".pip", *(each / "pip" for each in folders))]
    parser = configparser.RawConfigParser()
    with suppress(configparser.Error, UnicodeDecodeError):
        parser.read([*files, os.environ.get("PIP_CONFIG_FILE", "")], "utf-8-sig")
    settings = {}
    for option, variable in _PIP_TO_UV.items():
        from_file = parser.get("install", option, fallback=parser.get("global", option, fallback=""))
        if value := os.environ.get("PIP_" + option.upper().replace("-", "_"), from_file):
            separator = "," if option == "find-links" else " "
            settings[variable] = value if option == "cert" else separator.join(value.split())
    if "UV_EXTRA_INDEX_URL" in settings:
        # To pip an extra index adds versions. uv would let it hide those of the main index, even if none fits.
        settings["UV_INDEX_STRATEGY"] = "unsafe-first-match"
    return settings

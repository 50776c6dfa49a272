"""Where programs are installed, so that a sandbox can show those folders and no more of the user's files."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# Not the whole prefix: ~/.cargo holds a token beside its `bin`, and an environment may be the root of a project.
_INSTALL_PARTS = ["bin", "lib", "lib64", "libexec", "include", "share", "ssl", "pkg", "conf", "pyvenv.cfg", "Python"]
_INSTALL_PARTS += ["Resources"]
_TOOLS = ["node", "npm", "deno", "bun", "go", "rustc", "cargo", "java", "ruby", "php", "cc", "make", "git", "bash"]
# A version manager's shim needs the user's home, so these are asked where they really are: the command, and the way
# from its answer to the program.
_ASK = {
    "node": (["node", "-p", "process.execPath"], ""),
    "go": (["go", "env", "GOROOT"], "bin/go"),
    "rustc": (["rustc", "--print", "sysroot"], "bin/rustc"),
    "cargo": (["rustc", "--print", "sysroot"], "bin/cargo"),
}


def base_python() -> Path:
    """The interpreter that swarm runs on, outside swarm's environment."""
    return Path(getattr(sys, "_base_executable", sys.executable)).resolve()


def install_paths(program: Path, prefixes: Iterable[Path]) -> list[Path]:
    """What `program` needs to read: itself, each link on the way to it, and what is installed under `prefixes`."""
    paths = [program]
    while paths[-1].is_symlink() and paths[-1].exists():
        paths.append(Path(os.path.normpath(paths[-1].parent / paths[-1].readlink())))
    home = Path.home().resolve()
    for prefix in prefixes:
        if home.is_relative_to(prefix.resolve()) or prefix.resolve() == home / ".local":
            paths += prefix.glob("lib*/python3*")  # the rest is the user's own
        else:
            paths += [prefix / part for part in _INSTALL_PARTS]
            paths += [prefix] * (prefix / "go.env").exists()  # Go builds from all of its root
    return [path for path in dict.fromkeys(paths) if path.exists()]


def user_tools(command: str) -> tuple[list[Path], list[Path]]:
    """The folders for PATH, and the paths to read, that let `command` and the usual toolchains run."""
    names = _TOOLS if os.sep in command or command.startswith(("python", "pytest")) else [*_TOOLS, command]
    programs = [program for name in names if (program := _locate(name, os.environ.get("PATH", "")))]
    readable = [path for program in programs for path in _installed_with(program)]
    return list(dict.fromkeys(program.parent for program in programs)), readable


@functools.cache
def _installed_with(program: Path) -> list[Path]:
    real = program.resolve()
    return install_paths(program, [real.parent.parent] if real.parent.name == "bin" else [])


@functools.cache
def _locate(name: str, search_path: str) -> Path | None:
    found = shutil.which(name, path=search_path)
    if not found or not Path(found).is_absolute():
        return None
    if name not in _ASK or Path(found).resolve().is_relative_to("/usr"):
        return Path(found)
    question, rest = _ASK[name]
    offline = {**os.environ, "RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local"}
    try:
        answer = subprocess.run(question, capture_output=True, text=True, timeout=10, cwd=Path.home(), env=offline)
    except OSError, subprocess.TimeoutExpired:
        return Path(found)
    program = Path(answer.stdout.strip(), rest)
    return program if program.is_absolute() and program.is_file() else Path(found)

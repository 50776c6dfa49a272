"""Runs swarm from a checkout, first making `.venv` if the dependencies are missing. `swarm.py test` runs the tests.

Standard library only, in syntax that an older Python can read far enough to be told that it is too old.
"""

import os
import re
import sys
from pathlib import Path

OLDEST = (3, 14)

if sys.version_info < OLDEST:
    sys.stderr.write("swarm needs Python 3.14 or later, and this is " + sys.version.split()[0] + ".\n")
    sys.stderr.write("Run it with one of those, such as: python3.14 swarm.py\n")
    sys.exit(2)

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
LOCK = VENV / "setup.lock"
UNFINISHED = VENV / "setup.unfinished"


def main(arguments):
    testing = arguments[:1] == ["test"]
    pins = ROOT / ("requirements-dev.txt" if testing else "requirements.txt")
    inside = Path(sys.prefix).resolve() == VENV.resolve()
    if inside or not satisfies(installed(entry for entry in sys.path if entry.endswith("-packages")), pins):
        if not venv_is_ready(pins):
            set_up(pins)
        if not inside:
            return become([str(PYTHON), str(ROOT / "swarm.py"), *arguments])
    if testing:
        os.chdir(ROOT)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each Python that a test starts compiles its imports anew
        workers = str(min((os.process_cpu_count() or 1) + 1, 6))  # some tests mostly wait
        return become([sys.executable, "-m", "pytest", "-n", workers, "--dist", "worksteal", *arguments[1:]])

    from swarm.cli.main import main as run  # the package `swarm/` wins over this file

    return run(arguments)


def installed(folders):
    """Versions by package, from the names of folders: importing the packages would take seconds."""
    names = (path.stem.lower().partition("-") for folder in folders for path in Path(folder).glob("*.dist-info"))
    return {name.replace(".", "_"): version.partition("+")[0] for name, _, version in names}


def in_venv():
    return installed(VENV.glob("Lib/site-packages" if sys.platform == "win32" else "lib/*/site-packages"))


def satisfies(versions, pins):
    """A line of `pins` is `name==version`. One with a condition after a semicolon may not apply here."""
    allowed = {}
    for line in pins.read_text("utf-8-sig").splitlines():
        pin, conditional, _ = line.partition(";")
        name, exact, version = pin.strip().replace("-", "_").partition("==")
        if exact:
            allowed.setdefault(name, {None} if conditional else set()).add(version)
    return all(versions.get(name) in choices for name, choices in allowed.items())


def venv_runs():
    """It has a Python, and one that is not too old."""
    settings = VENV / "pyvenv.cfg"
    text = settings.read_text("utf-8") if PYTHON.exists() and settings.exists() else ""
    version = re.search(r"(?m)^version\w* = (\d+)\.(\d+)", text)
    return bool(version) and tuple(map(int, version.groups())) >= OLDEST


def venv_is_ready(pins):
    return venv_runs() and not UNFINISHED.exists() and satisfies(in_venv(), pins)


def set_up(pins):
    import sqlite3
    import subprocess
    from contextlib import closing

    try:
        VENV.mkdir(exist_ok=True)
        # SQLite has the standard library's one portable lock that is freed when its holder dies.
        with closing(sqlite3.connect(LOCK, timeout=0.3)) as lock:
            if not acquire(lock):
                say("waiting for another swarm to finish setting up.")
                while not acquire(lock):
                    pass
            if not venv_is_ready(pins):
                install(pins)
    except (OSError, sqlite3.Error, subprocess.CalledProcessError) as error:
        say(f"the set-up failed: {error}")
        say("check the connection, the free space and any message above, then run the same command again.")
        sys.exit(2)


def acquire(lock):
    try:
        lock.execute("BEGIN EXCLUSIVE")
    except lock.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_BUSY":
            raise
        return False
    return True


def install(pins):
    import shutil
    import subprocess

    def run(python, *arguments, check=True):
        # -I and the folder keep modules and settings in the user's current folder out of it.
        command = [str(python), "-I", "-m", *map(str, arguments)]
        return subprocess.run(command, check=check, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode

    say(f"installing the packages of {pins.name} in {VENV}. The first time, that is over 1 GB.")
    again = ["--force-reinstall"] if UNFINISHED.exists() else []  # a package may be only half there
    UNFINISHED.touch()
    pip = ["pip", "install", "--quiet", "--disable-pip-version-check"]
    if not venv_runs() or "uv" not in in_venv():
        if venv_runs() and "pip" not in in_venv():  # cut short, or made by uv
            run(PYTHON, "ensurepip", check=False)
        if not venv_runs() or "pip" not in in_venv():  # new or broken, or its Python is too old or has been removed
            for folder in (PYTHON.parent, VENV / "lib"):
                shutil.rmtree(folder, ignore_errors=True)
            run(Path(getattr(sys, "_base_executable", sys.executable)), "venv", VENV)
        run(PYTHON, *pip, "--constraint", pins, "uv")
    uv = ["uv", "pip", "install", "--quiet", "--python", PYTHON]
    if sys.dont_write_bytecode:  # as in many containers, where every start would then compile CrewAI again
        uv.append("--compile-bytecode")
    if run(PYTHON, *uv, *again, "-r", pins, check=False):
        say("trying again with pip, which is slower but reads pip's own settings for mirrors and certificates.")
        # CrewAI runs on Pythons newer than it declares. uv disregards such an upper bound, and pip must be told to.
        run(PYTHON, *pip, "--ignore-requires-python", *again, "-r", pins)
    UNFINISHED.unlink()
    say("set up.")


def become(command):
    if sys.platform != "win32":
        os.execv(command[0], command)
    import signal
    import subprocess

    # Windows has no exec. Ctrl+C reaches the child too, and it decides.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def say(text):
    sys.stderr.write(f"swarm: {text}\n")
    sys.stderr.flush()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)

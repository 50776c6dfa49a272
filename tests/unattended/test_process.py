"""swarm as a process of its own: whom it talks to, and how it ends."""

import os
import subprocess
import sys
import threading

import pexpect
import pytest

from tests.support.adder import GOAL, SOUND
from tests.support.model_server import ScriptedServer, Stall

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a pseudo-terminal")

# Notes every name that is looked up and every address that is dialled, and lets only the backend's through.
WATCHED = """
import sys
backend, log = ("127.0.0.1", int(sys.argv.pop(1))), open("addresses", "w", buffering=1)

def watch(event, args):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = args[:2] if "get" in event else args[1]
        if isinstance(address, tuple):  # and not a socket file, such as the desktop's for staying awake
            print(*address[:2], file=log)
            if address[:2] != backend:
                raise OSError("not the backend")

sys.addaudithook(watch)
from swarm.cli.main import main
sys.exit(main())
"""

STUCK = """
import os, signal, time
from swarm.cli.stopping import Stopper
with Stopper("To go on: resume").on_signals():
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(600)
"""


@pytest.fixture
def env(pytestconfig):
    return os.environ | {"PYTHONPATH": str(pytestconfig.rootpath), "PYTHONUNBUFFERED": ""}


def order(server, goal=GOAL):
    return ["run", "--project", "p", "--backend", server.url, "--goal", goal, "--roles", "coder,docs", "-y"]


def test_a_run_connects_only_to_its_backend_keeps_secrets_and_needs_no_utf8_locale(tmp_path, env):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/.env").write_text("TOKEN=hunter2-private\n")
    legacy = {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    (tmp_path / "goal.txt").write_text(f"{GOAL}\nName it “Σ 加”.", "utf-8")
    with ScriptedServer(SOUND) as server:
        args = [word.replace("--goal", "--goal-file") for word in order(server, "goal.txt")]
        command = [sys.executable, "-c", WATCHED, str(server.port), *args, "--input", "data", "--debug"]
        done = subprocess.run(command, cwd=tmp_path, env=env | legacy, capture_output=True, encoding="utf-8")

    assert done.returncode in (0, 4), done.stderr
    assert set((tmp_path / "addresses").read_text().splitlines()) == {f"127.0.0.1 {server.port}"}
    assert "Σ 加" in server.requests[0].prompt
    assert "Σ 加" in (tmp_path / "projects/p/REPORT.md").read_text("utf-8")
    written = [path.read_bytes() for path in (tmp_path / "projects").rglob("*") if path.is_file()]
    assert not any(b"hunter2" in content for content in written)


def test_closing_the_terminal_ends_the_request_and_the_run_with_130(tmp_path, env):
    asked = threading.Event()
    with ScriptedServer(lambda _: asked.set() or Stall()) as server:
        command = ["-m", "swarm", *order(server), "--no-monitor"]
        terminal = pexpect.spawn(sys.executable, command, cwd=tmp_path, env=env)
        assert asked.wait(120)
        terminal.ptyproc.fileobj.close()
        assert terminal.wait() == 130
        assert server.hung_up.wait(60)


def test_a_failed_run_exits_1_though_nobody_reads_its_output(tmp_path, env):
    unread, output = os.pipe()
    os.close(unread)
    with ScriptedServer(lambda _: "I will not.") as server, os.fdopen(output) as stdout:
        command = [sys.executable, "-m", "swarm", *order(server), "--skip", "docs", "--effort", "low", "--json"]
        done = subprocess.run(command, cwd=tmp_path, env=env, stdout=stdout, stderr=subprocess.PIPE, text=True)

    assert done.returncode == 1
    assert "Error" not in done.stderr


def test_an_error_keeps_its_exit_code_though_nobody_reads_its_message(env):
    unread, output = os.pipe()
    os.close(unread)
    with os.fdopen(output) as stderr:
        assert subprocess.run([sys.executable, "-m", "swarm", "nonsense"], env=env, stderr=stderr).returncode == 2


def test_work_that_cannot_be_cancelled_does_not_hold_up_ctrl_c(env):
    done = subprocess.run([sys.executable, "-c", STUCK], env=env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr.strip()) == (130, "To go on: resume")

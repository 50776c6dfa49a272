"""Every target here is a file, server or process that the test itself sets up."""

import asyncio
import ctypes
import os
import shutil
import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest

from swarm.checks.sandbox import UNCONFINED, Limits, find_sandbox
from swarm.checks.sandbox.installs import base_python, install_paths, user_tools
from swarm.checks.sandbox.kinds import Bubblewrap, Landlock, Seatbelt, candidates
from swarm.checks.sandbox.selftest import faults

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sandbox")
PYTHON = base_python()
READABLE = install_paths(PYTHON, [Path(sys.base_prefix)])
DETACH = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(30)', {!r}], "
DETACH += "start_new_session=True)\n"


def is_supported(sandbox):
    """The system is asked, not swarm's code: a sandbox that swarm fails to start must fail the tests."""
    if isinstance(sandbox, Landlock):
        return ctypes.CDLL(None).syscall(444, None, 0, 1) >= 6  # the version of Landlock
    trial = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    return isinstance(sandbox, Seatbelt) or subprocess.run(trial, capture_output=True).returncode == 0


@pytest.fixture(scope="module", params=[Bubblewrap, Landlock] if sys.platform == "linux" else [Seatbelt])
def sandbox(request):
    found = next((each for each in candidates() if isinstance(each, request.param)), None)
    if not found or not is_supported(found):
        pytest.skip(f"{request.param.name} does not run here")
    return found


@pytest.fixture
def run(sandbox, tmp_path):
    (tmp_path / "my work").mkdir()

    def run(code, readable=(), **options):
        argv = [str(PYTHON), "-ISc", code]
        return sandbox.run(argv, folder=tmp_path / "my work", readable=[*READABLE, *readable], **options)

    return run


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "30"], env={"PATH": os.defpath, "API_KEY": "made-up-key"}) as process:
        yield process
        process.kill()


def attempts(*statements):
    """Code that prints each statement that was not refused."""
    body = "    try: exec(s); print(s)\n    except OSError: pass\n"
    return f"import os, socket, resource\nfor s in {statements!r}:\n{body}print('end')"


def alive(marker):
    return [each for each in psutil.process_iter(["cmdline"]) if marker in (each.info["cmdline"] or [])]


async def until(condition):
    async with asyncio.timeout(10):
        while not condition():
            await asyncio.sleep(0.03)


async def test_the_self_test_tells_a_sandbox_from_none(sandbox):
    assert await faults(sandbox) == []
    assert await faults(UNCONFINED) == ["read", "write", "chmod", "tcp", "udp", "unix", "signal"]


async def test_a_bubblewrap_that_does_not_work_is_passed_over(sandbox, tmp_path, monkeypatch):
    if sandbox.name != "landlock":
        pytest.skip("needs another sandbox to fall back on")
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await find_sandbox()).name == "landlock"


async def test_streams_and_exit_codes(sandbox, run, tmp_path):
    ran = await run("import sys; print(input()); print('oh', file=sys.stderr); sys.exit(3)", stdin="é\n" * 100_000)
    assert (ran.exit_code, ran.stdout, ran.stderr) == (3, "é\n", "oh\n")
    for argv in (["no-such-program"], ["a\0b"]):
        assert (await sandbox.run(argv, folder=tmp_path)).exit_code == 127


async def test_files_outside_stay_private_and_unchanged(run, tmp_path):
    shown, private = tmp_path / "shown", tmp_path / "private"
    shown.write_text("shown")
    private.write_text("private")
    before = shown.stat()
    code = attempts(
        f"open('{private}').read()",
        f"os.symlink('{private}', 'a'); open('a').read()",
        f"open('{shown}', 'a')",
        f"os.truncate('{shown}', 0)",
        f"os.remove('{shown}')",
        f"os.link('{shown}', 'b')",
        f"os.chmod('{shown}', 0o777)",
        f"os.symlink('{shown}', 'c'); os.chmod('c', 0o777)",
        f"os.fchmod(os.open('{shown}', os.O_RDONLY), 0o777)",
        f"os.utime('{shown}', (1, 1))",
    )
    ran = await run(f"{code}\nprint(open('{shown}').read())\nopen('{tmp_path}/new', 'w')", [shown])
    assert ran.stdout == "end\nshown\n"
    assert (shown.stat().st_mode, shown.stat().st_mtime) == (before.st_mode, before.st_mtime)
    assert not (tmp_path / "new").exists()


async def test_keys_and_other_processes_are_out_of_reach(run, bystander, monkeypatch):
    monkeypatch.setenv("API_KEY", "made-up-key")
    pid = bystander.pid
    code = attempts(f"open('/proc/{pid}/environ').read()", f"open('/proc/{pid}/cmdline').read()", f"os.kill({pid}, 9)")
    ran = await run(f"{code}\nprint(os.environ.get('API_KEY'))")
    assert ran.stdout == "end\nNone\n"
    assert bystander.poll() is None


async def test_servers_outside_are_out_of_reach(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        unix.bind("s")
        unix.listen()
        code = attempts(
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            "socket.socket(socket.AF_UNIX).connect('../s')",
        )
        assert (await run(code)).stdout.endswith("end\n")
        for receive, server in [(tcp.accept, tcp), (unix.accept, unix), (lambda: udp.recv(1), udp)]:
            server.setblocking(False)
            with pytest.raises(BlockingIOError):
                receive()


async def test_ordinary_programs_work(run):
    ran = await run("""
import asyncio, http.server, multiprocessing, os, shutil, sqlite3, subprocess, tempfile, threading, urllib.request
sqlite3.connect("db").executescript("pragma journal_mode=wal; create table t(x)")
os.utime("db", (5, 5)); os.chmod("db", 0o751)
copy = os.stat(shutil.copy2("db", tempfile.mkdtemp()))
print(oct(copy.st_mode), copy.st_mtime)
child = multiprocessing.get_context("fork").Process(target=int); child.start(); child.join()
print(child.exitcode, subprocess.check_output(["echo", "hi"]))
server = http.server.HTTPServer(("0.0.0.0", int(os.environ["PORT"])), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://localhost:{os.environ['PORT']}/db").status)
async def talk():
    server = await asyncio.start_server(lambda _, writer: writer.write(b"ok"), "127.0.0.1", 0)
    reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
    print(await reader.read(2))
if os.uname().sysname == "Linux": asyncio.run(talk())
else: print(b"ok")
""")
    assert ran.stdout == "0o100751 5.0\n0 b'hi\\n'\n200\nb'ok'\n", ran.stderr


async def test_a_process_pool_works_except_under_landlock(sandbox, run):
    ran = await run("import multiprocessing as m; print(m.get_context('fork').Pool(2).map(abs, [-1]))")
    assert "PermissionError" in ran.stderr if sandbox.name == "landlock" else ran.stdout == "[1]\n"


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
async def test_node_serves_and_fetches(sandbox, tmp_path):
    code = """const http = require('http'), port = process.env.PORT
    http.createServer((_, reply) => reply.end('hi')).listen(port, () =>
        fetch(`http://127.0.0.1:${port}`).then(r => r.text()).then(text => { console.log(text); process.exit() }))"""
    folders, readable = user_tools("node")
    env = {"PATH": os.pathsep.join(map(str, folders))}
    ran = await sandbox.run(["node", "-e", code], folder=tmp_path, readable=readable, env=env)
    assert ran.stdout == "hi\n", ran.stderr


@pytest.mark.parametrize(("ending", "exit_code"), [("import time; time.sleep(30)", None), ("", 0)])
async def test_nothing_outlives_the_run(run, ending, exit_code):
    marker = uuid.uuid4().hex
    ran = await run(DETACH.format(marker) + ending, limits=Limits(seconds=0.5 if ending else 10))
    assert (ran.exit_code, alive(marker)) == (exit_code, [])


async def test_cancelling_ends_the_tree(run):
    marker = uuid.uuid4().hex
    task = asyncio.create_task(run(DETACH.format(marker) + "import time; time.sleep(30)"))
    await until(lambda: alive(marker))
    task.cancel()
    await asyncio.wait([task])
    assert task.cancelled() and not alive(marker)


async def test_the_tree_dies_with_swarm(sandbox, tmp_path):
    marker = uuid.uuid4().hex
    argv = [str(PYTHON), "-c", DETACH.format(marker) + "import time; time.sleep(30)"]
    script = f"""
import asyncio, pathlib
from pathlib import PosixPath
from swarm.checks.sandbox.kinds import candidates
sandbox = next(each for each in candidates() if each.name == {sandbox.name!r})
asyncio.run(sandbox.run({argv!r}, folder={tmp_path!r}, home={tmp_path!r}, readable={READABLE!r}))"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[2]) as swarm:
        await until(lambda: alive(marker))
        swarm.kill()
    await until(lambda: not alive(marker))


@pytest.mark.parametrize(
    ("code", "limits", "sign"),
    [
        ("while True: print('x' * 999)", Limits(output_bytes=5000), "5,000 bytes of output"),
        ("x = b'x' * (200 << 20)", Limits(memory_mb=100), "emory"),
        ("os.fork(); os.fork(); x = b'x' * (40 << 20)", Limits(memory_mb=100), "100 MB of memory"),
        ("open('f', 'wb').write(bytes(2 << 20))", Limits(disk_mb=1), "File too large"),
        ("for n in range(40): open(f'{n}', 'wb').write(bytes(900_000))", Limits(disk_mb=1), "1 MB of files"),
        ("os.fork(); os.fork(); os.fork()", Limits(processes=6), "6 processes"),
    ],
)
async def test_limits(run, code, limits, sign):
    ran = await run(f"import os, time\n{code}\ntime.sleep(30)", limits=limits)
    assert ran.exit_code and sign in ran.stderr
    assert len(ran.stdout) <= limits.output_bytes

"""What Linux and macOS share."""

import os
import select
import shlex
import signal
import subprocess
import sys
import termios
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import IO

assert sys.platform != "win32"

ENVIRONMENT_PYTHON = "bin/python"
HANGUP_SIGNALS = [signal.SIGHUP]
PIP_CONFIG = "pip.conf"
flush_disks: Callable[[], None] | None = os.sync
join_words = shlex.join

# Its input closes when we die, however we die, and it then kills its process group.
_GUARD = ["/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0"]


@contextmanager
def tethered(
    command: list[str], env: Mapping[str, str], stdout: IO[bytes] | int, stderr: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """A child that ends, with its own children, when the block or this process does. Ctrl+C does not reach it.

    The guard leads a new process group, so the group's id is ours until we have waited for it. The group stays in
    our session, so that the kernel wakes it on our death if all of it has been stopped.
    """
    quiet = subprocess.DEVNULL
    with subprocess.Popen(_GUARD, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0) as guard:
        child = subprocess.Popen(command, env=env, stdin=quiet, stdout=stdout, stderr=stderr, process_group=guard.pid)
        try:
            yield child
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies
                os.killpg(guard.pid, signal.SIGKILL)
            child.kill()  # in case it has left the group
            child.wait()


def typed() -> str:
    """What has been typed since the last call. Never waits."""
    keyboard = sys.stdin.fileno()
    if os.isatty(keyboard) and os.tcgetpgrp(keyboard) != os.getpgrp():
        return ""  # reading would suspend a job that is in the background
    ready, _, _ = select.select([keyboard], [], [], 0)
    return os.read(keyboard, 65536).decode("utf-8", "replace") if ready else ""


def remember_terminal_modes() -> Callable[[], object]:
    """Returns a function that brings them back."""
    modes = termios.tcgetattr(sys.stdin)

    def restore() -> None:
        try:
            termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, modes)
        except termios.error as error:
            raise OSError(*error.args) from None

    return restore

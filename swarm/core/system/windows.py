"""Windows."""

import ctypes
import msvcrt
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from ctypes import wintypes
from typing import IO

assert sys.platform == "win32"

ENVIRONMENT_PYTHON = "Scripts/python.exe"
HANGUP_SIGNALS: list[signal.Signals] = []
LIBRARY_PATH = "PATH"
LOCALE = "C.UTF-8"
PIP_CONFIG = "pip.ini"
SANDBOX_REMEDY = "Run swarm inside WSL 2."
flush_disks: Callable[[], None] | None = None
join_words = subprocess.list2cmdline

_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0100 | 0x0001


class _JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64 bits, of which we set one field."""

    _fields_ = [("time_limits", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("rest", ctypes.c_int64 * 15)]


def has_graphics_card() -> bool:
    return shutil.which("nvidia-smi") is not None


@contextmanager
def tethered(
    command: list[str], env: Mapping[str, str], stdout: IO[bytes] | int, stderr: IO[bytes]
) -> Iterator[subprocess.Popen[bytes]]:
    """A child that ends, with its own children, when the block or this process does. Ctrl+C does not reach it.

    It is put in a job, which Windows ends when our handle to it closes.
    """
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
    with ExitStack() as cleanup:
        job = wintypes.HANDLE(_checked(kernel.CreateJobObjectW(None, None)))
        cleanup.callback(kernel.CloseHandle, job)
        limits = _JobLimits(flags=_KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        _checked(kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size))
        apart = subprocess.CREATE_NEW_PROCESS_GROUP
        child = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, creationflags=apart
        )
        cleanup.callback(child.wait)
        cleanup.callback(kernel.TerminateJobObject, job, 1)
        cleanup.callback(child.kill)
        process = wintypes.HANDLE(_checked(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, child.pid)))
        cleanup.callback(kernel.CloseHandle, process)
        _checked(kernel.AssignProcessToJobObject(job, process))
        yield child


def typed() -> str:
    keys = ""
    while msvcrt.kbhit():
        keys += msvcrt.getwche()
    return keys.replace("\r", "\n")


def remember_terminal_modes() -> Callable[[], object]:
    from textual.drivers import win32

    mode = win32.get_console_mode(sys.stdin)
    return lambda: win32.set_console_mode(sys.stdin, mode)


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result

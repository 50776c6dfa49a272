"""Calls into Linux that Python does not wrap, and what /proc says about processes."""
# ruff: noqa: PTH123, PTH208

import ctypes
import os
import struct

_SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 36, 38
_CAPABILITY_VERSION = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """A function of the C library, with its failure as an OSError."""
    result: int = _libc[function](*(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def adopt_orphans() -> None:
    call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def drop_privileges() -> None:
    """For good, and for root too."""
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION, 0)), bytes(24))


def read_proc(name: str) -> bytes:
    with open(f"/proc/{name}", "rb") as file:
        return file.read()


def running_threads() -> int:
    return int(read_proc("loadavg").split()[3].partition(b"/")[2])


def descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            parent = int(read_proc(f"{name}/stat").rpartition(b")")[2].split()[1])
        except OSError, IndexError:
            continue
        children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found += children.pop(pid, [])
    return found

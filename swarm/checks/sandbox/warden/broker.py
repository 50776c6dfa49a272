"""Does for confined code what is safe only for some arguments. See seccomp_unotify(2).

Landlock cannot tell the loopback from another host, and does not guard a file's mode or times. So those calls come
here. The broker acts on its own copy of the arguments and never lets the original call go on, which leaves the caller
no moment in which to swap them.
"""
# ruff: noqa: PTH101, PTH115, PTH118, PTH123, PTH208

import array  # noqa: F401 (`send_fds` imports it, when the child can no longer read the library)
import ctypes
import errno
import os
import socket
import struct
import sys

from . import kernel, landlock, seccomp

assert sys.platform == "linux"

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_AT_THIS_NUMBER = 1
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_LOOPBACK = "127.0.0.1"
_PATH_MAX = 4096


class Broker:
    def __init__(self, rules: dict[str, list[str]]) -> None:
        kernel.drop_privileges()
        self._rules = rules
        self._outside, self._inside = socket.socketpair()
        self._names = {number: name for name, number in seccomp.numbers().items()}
        self._servers: dict[int, str] = {}  # by port, the name that /proc gives the listening socket
        self._listener = self._request = self._caller = -1

    def confine_this_process(self) -> None:
        landlock.restrict(self._rules)
        listener = seccomp.install()
        socket.send_fds(self._inside, [b"."], [listener])
        os.close(listener)

    def attach(self) -> list[int]:
        """The descriptors to watch for requests: none if the child could not confine itself."""
        self._inside.close()
        descriptors = socket.recv_fds(self._outside, 1, 1)[1]
        self._listener = descriptors[0] if descriptors else -1
        return descriptors

    def answer(self) -> None:
        request = ctypes.create_string_buffer(80)
        try:
            kernel.call("ioctl", self._listener, _RECEIVE, request)
            self._request, self._caller, _, number, _, _, *arguments = struct.unpack("QIIiIQ6q", request.raw)
            error = self._perform(self._names[number], arguments)
            kernel.call("ioctl", self._listener, _SEND, struct.pack("QqiI", self._request, 0, -error, 0))
        except OSError:
            pass  # the caller has ended

    def _perform(self, name: str, arguments: list[int]) -> int:
        first, second, third, fourth = arguments[:4]
        descriptor = ctypes.c_int(first).value
        try:
            match name:
                case "bind":
                    self._bind(descriptor, self._port(second))
                case "connect":
                    self._connect(descriptor, self._port(second))
                case "chmod":
                    self._change(_AT_FDCWD, first, mode=second)
                case "fchmod":
                    self._change(descriptor, 0, mode=second)
                case "fchmodat":
                    self._change(descriptor, second, mode=third)
                case "utimensat":
                    times = self._read(third, 32).ljust(32) if third else None
                    self._change(descriptor, second, times=times, follow=not fourth & _AT_SYMLINK_NOFOLLOW)
        except OSError as error:
            return error.errno or errno.ETIMEDOUT
        except struct.error, OverflowError, ValueError:
            return errno.EINVAL
        return 0

    def _read(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self._caller}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def _port(self, address: int) -> int:
        raw = self._read(address, 8)
        (family,), (port, host) = struct.unpack_from("H", raw), struct.unpack_from("!H4s", raw, 2)
        if family != socket.AF_INET or socket.inet_ntoa(host) not in (_LOOPBACK, "0.0.0.0"):
            raise OSError(errno.ENETUNREACH, "")
        return int(port)

    def _bind(self, descriptor: int, port: int) -> None:
        with socket.create_server((_LOOPBACK, port)) as server:
            self._hand_over(server, descriptor)
            self._servers[server.getsockname()[1]] = f"socket:[{os.fstat(server.fileno()).st_ino}]"

    def _connect(self, descriptor: int, port: int) -> None:
        # Once the code has closed its server, the port may be anyone's.
        if port not in self._servers or not any(self._servers[port] in _open_files(p) for p in kernel.descendants()):
            raise OSError(errno.ECONNREFUSED, "")
        with socket.socket() as client:
            client.settimeout(2)
            client.connect((_LOOPBACK, port))
            self._hand_over(client, descriptor)

    def _hand_over(self, ours: socket.socket, descriptor: int) -> None:
        """Put our socket in the place of the caller's."""
        flags = int(kernel.read_proc(f"{self._caller}/fdinfo/{descriptor}").split()[3], 8)
        ours.setblocking(not flags & os.O_NONBLOCK)
        ours.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        order = struct.pack("QIIII", self._request, _AT_THIS_NUMBER, ours.fileno(), descriptor, flags & os.O_CLOEXEC)
        kernel.call("ioctl", self._listener, _ADD_DESCRIPTOR, order)

    def _change(
        self, descriptor: int, name_at: int, *, mode: int | None = None, times: bytes | None = None, follow: bool = True
    ) -> None:
        """Set the mode, or else the times, of a file in a writable folder."""
        path = f"/proc/{self._caller}/" + ("cwd" if descriptor == _AT_FDCWD else f"fd/{descriptor}")
        if name_at:
            name = os.fsdecode(self._read(name_at, _PATH_MAX).partition(b"\0")[0])
            path = os.path.join(path, name.replace("/proc/self/", f"/proc/{self._caller}/", 1))
        handle = os.open(path, os.O_PATH if follow else os.O_PATH | os.O_NOFOLLOW)
        try:
            pinned = f"/proc/self/fd/{handle}"
            if not f"{os.readlink(pinned)}/".startswith(tuple(f"{folder}/" for folder in self._rules["write"])):
                raise OSError(errno.EPERM, "")
            if mode is None:
                kernel.call("utimensat", _AT_FDCWD, pinned.encode(), times, 0)
            else:
                os.chmod(pinned, mode & 0o777)
        finally:
            os.close(handle)


def _open_files(pid: int) -> list[str]:
    try:
        names = os.listdir(f"/proc/{pid}/fd")
    except OSError:
        return []
    targets = []
    for name in names:
        try:
            targets.append(os.readlink(f"/proc/{pid}/fd/{name}"))
        except OSError:
            continue
    return targets

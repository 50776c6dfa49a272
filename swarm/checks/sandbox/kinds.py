"""The sandboxes of each operating system, and the parts of the system that they show."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from swarm.checks.sandbox.base import Access, Sandbox

_PROGRAMS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"]
# Not the whole of /etc, which holds passwords for registries, proxies and databases.
_SETTINGS = ["alternatives", "ld.so.*", "localtime", "timezone", "passwd", "group", "hosts", "nsswitch.conf", "fonts"]
_SETTINGS += ["mime.types", "os-release", "protocols", "services", "ssl/certs", "ssl/openssl.cnf", "crypto-policies"]
_SETTINGS += ["pki/tls/certs", "pki/tls/openssl.cnf", "pki/ca-trust", "python3*", "java*", "terminfo", "matplotlibrc"]


_resolved = lru_cache(1024)(Path.resolve)  # every check shows the same hundred paths


def _system() -> list[Path]:
    settings = [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    return [path for path in [*map(Path, _PROGRAMS), *settings, Path("/sys/devices/system/cpu")] if path.exists()]


class Bubblewrap(Sandbox):
    """Linux namespaces: its own processes, its own network, and a file system that holds only what is mounted."""

    name = "bubblewrap"

    def __init__(self, program: str) -> None:
        self._program = program
        self._system = _system()

    def wrapper(self, access: Access) -> list[str]:
        command = [self._program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        command += ["--hostname", "localhost", "--proc", "/proc", "--dev", "/dev"]
        for shared in ("/tmp", "/dev/shm"):  # on disk, where they count against the limit
            # Always a new folder: an earlier run with this home could have left a link under a known name.
            command += ["--bind", tempfile.mkdtemp(prefix=".", dir=access.home), shared]
        command += _read_only([*self._system, *access.readable])
        for path in (access.folder, access.home):
            command += ["--bind", str(path), str(path)]
        for mount in ("/proc", "/dev", "/"):
            command += ["--remount-ro", mount]
        return [*command, "--chdir", str(access.folder), "--"]


def _read_only(paths: list[Path]) -> Iterable[str]:
    """Links stay links, because an interpreter finds its library by following them."""
    mounted: list[str] = []
    for path in sorted({*paths, *map(_resolved, paths)}):
        if not f"{path}/".startswith(tuple(mounted)):
            mounted.append(f"{path}/")
            yield from ("--symlink" if path.is_symlink() else "--ro-bind", str(_resolved(path)), str(path))


class Landlock(Sandbox):
    """The kernel's own access rules, which need no install and no privilege. The warden applies them."""

    name = "landlock"

    def __init__(self) -> None:
        # The rest of /proc would show the command lines of the user's other programs.
        about_itself = ["/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg"]
        self._system = [*map(str, _system()), *about_itself, "/dev/urandom", "/dev/random"]

    def landlock_rules(self, access: Access) -> dict[str, list[str]]:
        return {
            "read": [*self._system, *map(str, access.readable)],
            "write": [str(access.folder), str(access.home)],
            "devices": ["/dev/null", "/dev/zero"],
        }


_SEATBELT = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* file-map-executable (literal "/") (literal "/dev/random") (literal "/dev/urandom") {read})
(allow file-read* file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow file-read* file-write* file-map-executable {write})
(allow network-bind network-inbound (local tcp "localhost:{port}"))
(allow network-outbound (remote tcp "localhost:{port}"))
"""
_MAC_SYSTEM = ["/usr", "/bin", "/sbin", "/System/Library", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple"]
_MAC_SYSTEM += ["/Library/Frameworks", "/Library/Developer", "/Library/Fonts", "/private/var/select"]
_MAC_SYSTEM += ["/private/var/db/dyld", "/private/var/db/timezone", "/private/etc/ssl", "/private/etc/hosts"]
_MAC_SYSTEM += ["/private/etc/apache2/mime.types", "/opt/homebrew/Cellar", "/opt/homebrew/opt", "/opt/homebrew/lib"]
_MAC_SYSTEM += ["/opt/homebrew/etc/openssl@3"]


class Seatbelt(Sandbox):
    """The sandbox of macOS, with a profile that denies whatever it does not name."""

    name = "seatbelt"

    def wrapper(self, access: Access) -> list[str]:
        read = _subpaths([*map(Path, _MAC_SYSTEM), *access.readable])
        write = _subpaths([access.folder, access.home])
        return ["/usr/bin/sandbox-exec", "-p", _SEATBELT.format(read=read, write=write, port=access.port)]


def _subpaths(paths: list[Path]) -> str:
    return " ".join(f"(subpath {json.dumps(str(path.resolve()), ensure_ascii=False)})" for path in paths)


UNCONFINED = Sandbox()


def candidates() -> list[Sandbox]:
    """The sandboxes that might work here, best first."""
    found: list[Sandbox] = []
    if sys.platform == "linux":
        if program := shutil.which("bwrap"):
            found.append(Bubblewrap(program))
        found.append(Landlock())
    elif sys.platform == "darwin":
        found.append(Seatbelt())
    return found

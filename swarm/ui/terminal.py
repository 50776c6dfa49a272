"""What views need from the terminal itself."""

import os
import sys
from collections.abc import Callable

from swarm.core.system import remember_terminal_modes

# Leaves the alternate screen, shows the cursor, wraps lines, and ends mouse, focus, paste, resize and key reporting.
# It enters that screen first: leaving it without having been there would move the cursor.
_RESET = "\x1b[?1049h\x1b[<u\x1b[?1049l\x1b[?25h\x1b[?7h\x1b[0m" + "".join(
    f"\x1b[?{mode}l" for mode in (1000, 1003, 1004, 1006, 1015, 1016, 2004, 2026, 2048)
)


def wants_monitor() -> bool:
    """True in a real terminal that can draw a full screen."""
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return all(stream and stream.isatty() for stream in streams) and os.environ.get("TERM") not in ("dumb", "unknown")


def remember_terminal() -> Callable[[], None]:
    """Returns a function that undoes whatever a full-screen program has left behind since."""
    restore_modes = remember_terminal_modes()

    def restore() -> None:
        restore_modes()
        print(_RESET, end="", file=sys.stderr, flush=True)

    return restore

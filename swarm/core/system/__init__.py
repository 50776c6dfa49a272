"""What differs between operating systems: the same names, from one file for each."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "win32":
    from swarm.core.system.windows import *  # noqa: F403
elif sys.platform == "darwin":
    from swarm.core.system.macos import *  # noqa: F403
else:
    from swarm.core.system.linux import *  # noqa: F403


@contextmanager
def keep_awake() -> Iterator[None]:
    """Holds off sleep where the system allows that. The hold ends with this process, however it ends."""
    from wakepy import keep

    with keep.running(on_fail="pass"):
        yield

"""Linux."""

import sys
from pathlib import Path

assert sys.platform != "win32"

from swarm.core.system.posix import *  # noqa: E402, F403

LIBRARY_PATH = "LD_LIBRARY_PATH"
LOCALE = "C.UTF-8"
SANDBOX_REMEDY = "Install bubblewrap, or use Linux 5.13 or later."


def has_graphics_card() -> bool:
    """By the devices of NVIDIA's driver and of AMD's."""
    return any(Path(device).exists() for device in ("/dev/nvidiactl", "/dev/kfd"))

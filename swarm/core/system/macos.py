"""macOS."""

import platform
import sys

assert sys.platform != "win32"

from swarm.core.system.posix import *  # noqa: E402, F403

LIBRARY_PATH = "DYLD_LIBRARY_PATH"
LOCALE = "en_US.UTF-8"
SANDBOX_REMEDY = "Run swarm outside any other sandbox."


def has_graphics_card() -> bool:
    return platform.machine() == "arm64"

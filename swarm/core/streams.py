"""Output that nobody reads any more."""

import os
from typing import TextIO


def discard(stream: TextIO) -> None:
    """Otherwise Python would fail to flush it on exit, and replace swarm's exit code with its own."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

"""How this user starts swarm, for hints that can be pasted into their shell."""

from pathlib import Path

from swarm.core.paths import checkout_dir
from swarm.core.system import join_words


def command_line(*args: str) -> str:
    """`python swarm.py ...` in a checkout, `swarm ...` when installed."""
    folder = checkout_dir()
    program = ["python", short_path(folder / "swarm.py")] if folder else ["swarm"]
    return join_words([*program, *args])


def short_path(path: Path) -> str:
    """Relative if it is under the current folder."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

import re
from pathlib import Path

SOURCE = Path(__file__).parents[2] / "swarm"


def test_no_group_is_possessive():
    """Before Python 3.11.5, and so on Debian 12, `(?:a|b)*+` can match wrongly. `(?>(?:a|b)*)` means the same."""
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")

    assert [path.name for path in SOURCE.rglob("*.py") if possessive.search(path.read_text("utf-8"))] == []

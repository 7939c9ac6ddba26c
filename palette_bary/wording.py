"""Phrases that many messages share, and users' text made safe to show."""

import unicodedata
from collections.abc import Sequence

DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Sequence[object], most: int = 3, separator: str = ", ") -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return separator.join(map(str, names[:most])) + more


def printable(value: object) -> str:
    """With control characters spelled out."""
    return "".join(ascii(letter)[1:-1] if is_control(letter) else letter for letter in str(value))


def is_control(letter: str) -> bool:
    return (
        unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(letter) in DIRECTION_CONTROLS
    )

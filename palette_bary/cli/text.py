"""Makes users' text safe to show."""

import unicodedata

from rich.text import Text

DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def plain(value: object) -> Text:
    """Never markup, and with control characters spelled out."""
    return Text(
        "".join(ascii(letter)[1:-1] if is_control(letter) else letter for letter in str(value))
    )


def is_control(letter: str) -> bool:
    return (
        unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(letter) in DIRECTION_CONTROLS
    )

"""Options that can differ from image to image: `X` is for all of them, and `NAME=X` for some."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from palette_bary.errors import UsageError

ByName = Mapping[Any, float]
"""By an image's name, a folder or a pattern, or by an input's position. Later entries win."""

THE_REST = "*"  # Wherever this entry stands, it is for the images that no other one names.


def parsed(flag: str, given: Any) -> tuple[list[float], dict[str | int, float]]:
    """The plain values, and those by name, in a number, a mapping, or a list of what was typed."""
    if isinstance(given, Mapping):
        entries = list(given.items())
    else:
        words = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        entries = [split(word) if isinstance(word, str) else (None, word) for word in words]
    plain, named = [], dict[str | int, float]()
    for name, text in entries:
        try:
            value = float(text)
        except TypeError, ValueError:
            raise UsageError(f"{flag} takes a number, or NAME=NUMBER, but got {text!r}") from None
        if name is None:
            plain.append(value)
            continue
        key = name if isinstance(name, int) else os.fspath(name)
        named.pop(key, None)  # So that it counts as the later one.
        named[key] = value
    return plain, named


def split(word: str) -> tuple[str | None, str]:
    name, equals, number = word.rpartition("=")
    return name if equals else None, number


def checked_strength(given: Any) -> float | ByName:
    plain, named = parsed("--strength", given)
    for value in (*plain, *named.values()):
        if not 0 <= value <= 1:
            raise UsageError(f"--strength must be from 0 to 1, not {value:g}")
    if not named:
        return plain[-1] if plain else 1.0
    return {THE_REST: plain[-1], **named} if plain else named


def checked_weights(given: Any) -> Sequence[float] | ByName | None:
    """Beside names, one plain weight is for all other images, and several go by position."""
    plain, named = parsed("--weight", given)
    if not named:
        return None if isinstance(given, Mapping) else plain
    by_place: ByName = {THE_REST: plain[0]} if len(plain) == 1 else dict(enumerate(plain))
    return {**by_place, **named}

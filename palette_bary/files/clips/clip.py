"""What every kind of clip provides."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from palette_bary.color.arrays import Pixels
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring

EXCERPT_FRAMES, EXCERPT_PIXELS = 48, 1 << 16

Size = tuple[int, int]
"""Height and width."""


class Rewrite(NamedTuple):
    """How a clip is to be written again.

    Attributes:
        changes: One for each frame, in order. None leaves a frame's colors as they are.
        amount: How much of its change each pixel gets, laid out as the frames are stored.
        run: Calls a function with each frame's arguments, side by side, and yields in order.
    """

    changes: Iterable[Recoloring | None]
    amount: Pixels | None
    quality: int | None
    strip_metadata: bool
    run: Callable[[Callable[..., Any], Iterable[tuple[Any, ...]]], Iterator[Any]]


class Clip(Protocol):
    """Every method may raise FileError."""

    @property
    def format(self) -> str:
        """As in a picture of its frames."""

    def frame_count(self) -> int:
        """By the header, which for some videos only gives an estimate."""

    def frame_size(self) -> Size: ...

    def excerpt(self) -> Picture:
        """Some pixels each of frames from across its length, starting with the first."""

    def first_frame(self, side: int) -> Picture:
        """Reduced to at most this side."""

    def small_frames(self, side: int) -> Iterator[Picture]:
        """Every frame, reduced to at most this side."""

    def rewrite(self, target: Path, how: Rewrite) -> list[str]:
        """Returns what the user should be told."""


def excerpt_numbers(count: int) -> list[int]:
    return np.linspace(0, count - 1, min(count, EXCERPT_FRAMES)).round().astype(int).tolist()


def excerpt_size(size: Size) -> Size:
    return scaled(size, (EXCERPT_PIXELS / (size[0] * size[1])) ** 0.5)


def scaled(size: Size, scale: float) -> Size:
    """Never up."""
    height, width = (max(1, round(side * min(1, scale))) for side in size)
    return height, width

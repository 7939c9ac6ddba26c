"""Where a picture comes from: a file or an array."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from palette_bary.color.arrays import Pixels
from palette_bary.files.images.picture import Picture, with_channels
from palette_bary.files.images.reading import measure, read_picture


class Source(Protocol):
    @property
    def name(self) -> Path:
        """What the user calls it."""

    def pixel_count(self) -> int:
        """Without decoding. Raises FileError if the header already shows that `load` would."""

    def load(self) -> Picture:
        """A new copy, which the caller may change."""


@dataclass(frozen=True)
class FileSource:
    name: Path
    base: Path  # Where a relative name starts, since a worker may run in another directory.

    @property
    def location(self) -> Path:
        return self.base / self.name

    def pixel_count(self) -> int:
        return measure(self.location)[1]

    def load(self) -> Picture:
        return read_picture(self.location)


@dataclass(frozen=True, eq=False)
class ArraySource:
    name: Path
    pixels: Pixels

    def pixel_count(self) -> int:
        return int(self.pixels.shape[0] * self.pixels.shape[1])

    def load(self) -> Picture:
        pixels = with_channels(self.pixels.copy())
        return Picture("array", [pixels], has_alpha=pixels.shape[2] in (2, 4))

"""Where a picture comes from: a file or an array."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from palette_bary.color.arrays import Pixels
from palette_bary.errors import FileError
from palette_bary.files.clips.clip import Clip
from palette_bary.files.clips.opening import clip_at
from palette_bary.files.depths import PICTURE, UNDECLARED, Depth, depth_of_image
from palette_bary.files.images.picture import Picture, with_channels
from palette_bary.files.images.reading import measure, read_picture


@dataclass(frozen=True)
class FileSource:
    name: Path  # What the user calls it.
    base: Path  # Where a relative name starts, since a worker may run in another directory.
    in_own_values: bool = False  # Such as an HDR clip's, for a job that works in their values.

    @property
    def location(self) -> Path:
        return self.base / self.name

    @property
    def clip(self) -> Clip | None:
        """None for a single image, and for a file that can't be read."""
        with suppress(FileError):
            return self._clip
        return None

    @cached_property
    def _clip(self) -> Clip | None:
        return clip_at(self.location, self.in_own_values)

    def pixel_count(self) -> int:
        """Without decoding. Raises FileError if the header already shows that `load` would."""
        return math.prod(self._clip.frame_size()) if self._clip else measure(self.location)[1]

    def load(self) -> Picture:
        """A new copy, which the caller may change. Of a clip, it is an excerpt."""
        return self._clip.excerpt() if self._clip else read_picture(self.location)

    def depth(self) -> Depth:
        """Without decoding."""
        try:
            return depth_of_image(self.location)
        except FileError:
            if self.clip:  # A video says what its values mean.
                return PICTURE
            raise

    def whole_pictures(self) -> Iterator[Picture]:
        """The image, or every plane of a stack. Not for a video."""
        from palette_bary.files.clips.stack import Stack  # tifffile is slow to load.

        return self.clip.planes() if isinstance(self.clip, Stack) else iter([self.load()])


@dataclass(frozen=True, eq=False)
class ArraySource:
    name: Path
    pixels: Pixels
    clip = None

    def pixel_count(self) -> int:
        return int(self.pixels.shape[0] * self.pixels.shape[1])

    def load(self) -> Picture:
        pixels = with_channels(self.pixels.copy())
        return Picture("array", [pixels], has_alpha=pixels.shape[2] in (2, 4))

    def depth(self) -> Depth:
        return PICTURE if self.pixels.dtype == np.uint8 else UNDECLARED

    def whole_pictures(self) -> Iterator[Picture]:
        yield self.load()


Source = FileSource | ArraySource

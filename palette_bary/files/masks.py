"""Masks: white lets a pixel count or change, black doesn't, and gray is in between."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image

from palette_bary.color.arrays import Pixels, from_unit, strips, to_unit
from palette_bary.color.palette import LUMA
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.files.sources import FileSource


@dataclass(frozen=True)
class Mask:
    """`stretches` is for a mask that was drawn on the same picture, perhaps at another size."""

    source: FileSource
    stretches: bool = False

    def levels_for(self, picture: Picture) -> Pixels:
        """(height, width) of uint8, laid out like the file's stored pixels."""
        try:
            mask = self.source.load()
        except FileError as error:
            raise FileError(f"its mask {self.source.name}: {error}") from error
        shown = mask.upright(levels_in(mask))
        height, width = displayed_size(picture)
        if self.stretches:
            shown = resized(shown, (height, width))
        if shown.shape != (height, width):
            raise FileError(
                f"its mask {self.source.name} is {shown.shape[1]} x {shown.shape[0]}, "
                f"but the image is {width} x {height} as displayed"
            )
        return picture.as_stored(shown)

    def levels_as_reduced(self, picture: Picture) -> Pixels:
        """The same, but at the size of the picture's frames if that is not the file's."""
        return resized(self.levels_for(picture), picture.frames[0].shape[:2])

    def has_size_of(self, source: FileSource) -> bool:
        """False also if either can't be read, which is reported when it is used."""
        with suppress(FileError):
            # The header rules out nearly all others. An animation's count includes its frames.
            if source.pixel_count() % self.source.pixel_count() == 0:
                return displayed_size(source.load()) == displayed_size(self.source.load())
        return False


def displayed_size(picture: Picture) -> tuple[int, ...]:
    size = picture.original.size if picture.original else picture.frames[0].shape[:2]
    return picture.upright(np.broadcast_to(0, size)).shape


def resized(levels: Pixels, size: tuple[int, ...]) -> Pixels:
    if levels.shape == size:
        return levels
    return np.asarray(Image.fromarray(levels).resize((size[1], size[0]), Image.Resampling.BOX))


def levels_in(mask: Picture) -> Pixels:
    """Transparent is black."""
    frame = mask.frames[0]
    levels = np.empty(frame.shape[:2], np.uint8)
    for rows in strips(frame):
        values = to_unit(frame[rows])
        levels[rows] = from_unit(
            mask.color(values) @ LUMA * (values[..., -1] if mask.has_alpha else 1), np.uint8
        )
    if mask.has_alpha and not levels.any() and not frame[..., -1].all():
        return from_unit(to_unit(frame[..., -1]), np.uint8)  # Black paint on a clear ground.
    return levels

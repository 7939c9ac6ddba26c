"""An image's part of the contact sheet."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image

from palette_bary.color.arrays import Colors, from_unit, to_unit
from palette_bary.files.images.picture import Picture

PHOTO, HEIGHT = 420, 280  # The width and height of its place there.


class Row(NamedTuple):
    name: str
    before: Image.Image
    after: Image.Image | None
    old: Colors | None = None
    new: Colors | None = None


def thumbnail(picture: Picture, full_scale: float) -> Image.Image:
    """Upright, in sRGB, and sized to fit its place on the sheet."""
    rows, columns = picture.upright(picture.frames[0]).shape[:2]
    scale = min(PHOTO / columns, HEIGHT / rows)
    if full_scale < 1:
        picture = scaled_up(picture, full_scale)
    small = picture.reduced(
        *(max(1, round(side * scale)) for side in picture.frames[0].shape[1::-1])
    )
    colors = picture.space.to_working(to_unit(picture.upright(np.asarray(small))))
    return Image.fromarray(from_unit(colors, np.uint8))


def scaled_up(picture: Picture, full_scale: float) -> Picture:
    frame = picture.frames[0]
    stride = max(1, min(frame.shape[:2]) // (2 * PHOTO))
    values = to_unit(frame[::stride, ::stride])
    values[..., : 1 if picture.is_gray else 3] /= full_scale
    return replace(picture, frames=[from_unit(values, np.uint8)])

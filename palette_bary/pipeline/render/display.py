"""A picture as a screen shows it: upright, in 8-bit sRGB, and reduced or cropped."""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Pixels, at_depth, from_unit
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.weighting import WeightedPicture
from palette_bary.pipeline.sample.pixels import working_colors


class Viewport(NamedTuple):
    """It holds the whole picture, or with `corner` the real pixels from that left and top."""

    width: int
    height: int
    corner: tuple[int, int] | None = None


def size_shown(picture: Picture) -> tuple[int, ...]:
    """Its width and height."""
    return picture.upright(picture.frames[0]).shape[1::-1]


def share_shown(picture: Picture, viewport: Viewport) -> float:
    """The scale at which it just fills the viewport."""
    width, height = size_shown(picture)
    return min(viewport.width / width, viewport.height / height)


def displayed(picture: Picture, full_scale: float, viewport: Viewport) -> Pixels:
    """RGB, or RGBA if it has alpha. It is never enlarged."""
    import cv2  # Only a preview waits for it.

    pixels, scale = picture.frames[0], share_shown(picture, viewport)
    if not viewport.corner and scale < 1:
        size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
        pixels = np.atleast_3d(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    left, top = viewport.corner or (0, 0)
    pixels = picture.upright(pixels)[top : top + viewport.height, left : left + viewport.width]
    colors = from_unit(working_colors(WeightedPicture(picture, None, full_scale), pixels), np.uint8)
    if picture.has_alpha:
        colors = np.dstack([colors, at_depth(pixels[..., -1], np.uint8)])
    return np.ascontiguousarray(colors)

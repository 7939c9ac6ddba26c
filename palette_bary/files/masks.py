"""Masks: white lets a pixel count or change, black doesn't, and gray is in between."""

from pathlib import Path

import numpy as np

from palette_bary.color.arrays import Pixels, from_unit, strips, to_unit
from palette_bary.color.palette import LUMA
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.reading import read_picture


def read_mask(path: Path, picture: Picture) -> Pixels:
    """(height, width) of uint8, laid out like the picture's stored pixels. Transparent is black."""
    try:
        mask = read_picture(path)
    except FileError as error:
        raise FileError(f"its mask {path}: {error}") from error
    frame = mask.frames[0]
    levels = np.empty(frame.shape[:2], np.uint8)
    for rows in strips(frame):
        values = to_unit(frame[rows])
        levels[rows] = from_unit(
            mask.color(values) @ LUMA * (values[..., -1] if mask.has_alpha else 1), np.uint8
        )
    if mask.has_alpha and not levels.any() and not frame[..., -1].all():
        levels = from_unit(to_unit(frame[..., -1]), np.uint8)  # Black paint on a clear ground.
    shown, needed = mask.upright(levels), picture.upright(picture.frames[0])
    if shown.shape != needed.shape[:2]:
        raise FileError(
            f"its mask {path} is {shown.shape[1]} x {shown.shape[0]}, "
            f"but the image is {needed.shape[1]} x {needed.shape[0]} as displayed"
        )
    return picture.as_stored(shown)

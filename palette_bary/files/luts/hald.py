"""Hald LUTs: level L is L^3 pixels square, and holds L^2 nodes per axis, red fastest."""

import math

import numpy as np

from palette_bary.color.arrays import Colors, from_unit, to_unit
from palette_bary.color.lut import Lut
from palette_bary.errors import FileError
from palette_bary.files.images import png
from palette_bary.files.images.picture import Picture
from palette_bary.files.luts.cube import LARGEST_SIZE

LONGEST_TRAVEL = 2.0  # The mean distance that a channel covers along an axis; 1/3 for the identity.


def write(table: Colors) -> bytes:
    side = math.isqrt(len(table)) ** 3
    return png.encode(from_unit(table.transpose(2, 1, 0, 3).reshape(side, side, 3), np.uint16))


def read(picture: Picture) -> Lut:
    height, width = picture.frames[0].shape[:2]
    level = round(width ** (1 / 3))
    if level < 2 or not height == width == level**3:
        raise FileError(
            f"a Hald image is square with a side such as 512 (8 cubed), not {width} x {height}"
        )
    size = level**2
    table = (
        to_unit(picture.color(picture.frames[0])).reshape(size, size, size, 3).transpose(2, 1, 0, 3)
    )
    # A photo or a tiled LUT can have the same size, but read this way it zigzags along an axis.
    travel = max(
        float(np.abs(np.diff(table[:, ::3, ::3], axis=0)).sum(0).mean()),
        *(float(np.abs(np.diff(table[::3], axis=axis)).sum(axis).mean()) for axis in (1, 2)),
    )
    if travel > LONGEST_TRAVEL:
        raise FileError("it has the size of a Hald image, but not the layout of one")
    return Lut(table if size <= LARGEST_SIZE else shrunk(table))


def shrunk(table: Colors) -> Colors:
    """Levels 12 to 16 hold more nodes than can be applied, so they are interpolated down."""
    places = np.linspace(0, len(table) - 1, LARGEST_SIZE, dtype=np.float32)
    below = np.minimum(places.astype(np.intp), len(table) - 2)
    share = (places - below).astype(np.float32)[:, None, None, None]
    for _ in range(3):
        table = np.moveaxis(table[below] * (1 - share) + table[below + 1] * share, 0, 2)
    return table

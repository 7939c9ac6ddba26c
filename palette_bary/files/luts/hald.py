"""Hald LUTs: level L is L^3 pixels square, and holds L^2 nodes per axis, red fastest."""

import math

import numpy as np

from palette_bary.color.arrays import Colors, from_unit
from palette_bary.files.images import png


def write(table: Colors) -> bytes:
    side = math.isqrt(len(table)) ** 3
    return png.encode(from_unit(table.transpose(2, 1, 0, 3).reshape(side, side, 3), np.uint16))


def table_in(colors: Colors) -> Colors | None:
    """The image's pixels as a table, if it has the size of a Hald."""
    height, width = colors.shape[:2]
    level = round(math.cbrt(width))
    if level < 2 or not height == width == level**3:
        return None
    size = level**2
    return colors.reshape(size, size, size, 3).transpose(2, 1, 0, 3)

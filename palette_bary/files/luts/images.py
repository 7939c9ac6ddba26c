"""Tells which layout a LUT image has, if any. Every Hald's size fits a grid of tiles too."""

from collections.abc import Iterator

import numpy as np

from palette_bary.color.arrays import Colors, Pixels, to_unit
from palette_bary.color.lut import Lut
from palette_bary.errors import FileError
from palette_bary.files.images.picture import Picture
from palette_bary.files.luts import hald, tiles
from palette_bary.files.luts.cube import LARGEST_SIZE

# Travel is the mean distance that a channel covers along an axis. It is 1/3 for the identity.
LONGEST_TRAVEL = 2.0
LONGEST_TRAVEL_PER_DEVIATION = 12.0  # Catches the photos that are too flat to travel far.
CLEARLY_SMOOTHER = 0.8
SAVED_PALETTE_SHAPE = (512, 1024)
ADVICE = "to give images its colors, pass it to `match --to`"


def read(picture: Picture) -> Lut:
    frame = picture.frames[0]
    height, width = frame.shape[:2]
    if (height, width) == SAVED_PALETTE_SHAPE and is_in_blocks(frame, 4):
        raise FileError(f"it is a saved palette, not a LUT; {ADVICE}")
    if tiles.size_for(height, width) is None:
        raise FileError(
            f"it is a picture, not a LUT: no Hald, tiled or strip image is {width} x {height}; "
            + ADVICE
        )
    colors = to_unit(picture.color(frame))
    readings = [
        table for table in (hald.table_in(colors), tiles.table_in(colors)) if table is not None
    ]
    table = readings[0]
    if roughness(readings[-1]) < CLEARLY_SMOOTHER * roughness(table):
        table = readings[-1]
    if zigzags(table):
        raise FileError(
            "it is a picture, not a LUT: its colors follow no Hald, tiled or strip layout; "
            + ADVICE
        )
    return Lut(table if len(table) <= LARGEST_SIZE else shrunk(table))


def is_in_blocks(frame: Pixels, side: int) -> bool:
    return np.array_equal(frame[::side, ::side].repeat(side, 0).repeat(side, 1), frame)


def steps_along_axes(table: Colors) -> Iterator[Colors]:
    """For each axis, the differences between neighbors along some of the lines that follow it."""
    stride = max(1, len(table) // 16)
    for axis in range(3):
        yield np.diff(np.moveaxis(table, axis, 0)[:, ::stride, ::stride], axis=0)


def roughness(table: Colors) -> float:
    """Read in the wrong layout, a table jumps at the edges of the tiles."""
    return sum(float(np.square(steps).mean()) for steps in steps_along_axes(table))


def zigzags(table: Colors) -> bool:
    travel = max(float(np.abs(steps).sum(0).mean()) for steps in steps_along_axes(table))
    deviation = float(table.std(axis=(0, 1, 2), dtype=np.float64).mean())
    return travel > min(LONGEST_TRAVEL, LONGEST_TRAVEL_PER_DEVIATION * deviation)


def shrunk(table: Colors) -> Colors:
    """Interpolate down a table that has more nodes than can be applied."""
    places = np.linspace(0, len(table) - 1, LARGEST_SIZE, dtype=np.float32)
    below = np.minimum(places.astype(np.intp), len(table) - 2)
    share = (places - below).astype(np.float32)[:, None, None, None]
    for _ in range(3):
        table = np.moveaxis(table[below] * (1 - share) + table[below + 1] * share, 0, 2)
    return table

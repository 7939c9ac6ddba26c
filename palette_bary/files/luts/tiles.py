"""LUT images made of square tiles, one for each level of blue, as in OBS and game engines.

Red runs across each tile, and green down or up it. The tiles form a grid, a row or a column.
"""

import math

from palette_bary.color.arrays import Colors

RED, GREEN, BLUE = range(3)
SLIGHT_RISE = 0.02


def size_for(height: int, width: int) -> int | None:
    """The nodes per axis, if an image of this size can be cut into such tiles."""
    size = round(math.cbrt(height * width))
    fits = size >= 2 and size**3 == height * width and height % size == width % size == 0
    return size if fits else None


def table_in(colors: Colors) -> Colors | None:
    """No file says which way green runs. Brightness rises with it, unless the LUT is a negative."""
    size = size_for(*colors.shape[:2])
    if size is None:
        return None
    table = cut(colors, size)
    is_negative = max(rise(table, RED), rise(table, BLUE)) < -SLIGHT_RISE
    direction = -1 if is_negative else 1
    if direction * rise(table, GREEN) > -SLIGHT_RISE:
        return table
    each_tile_flipped, image_flipped = table[:, ::-1], cut(colors[::-1], size)
    return max(each_tile_flipped, image_flipped, key=lambda way: direction * rise(way, BLUE))


def cut(colors: Colors, size: int) -> Colors:
    """With green running down, and the tiles in reading order."""
    rows, columns = colors.shape[0] // size, colors.shape[1] // size
    by_tile = colors.reshape(rows, size, columns, size, 3)
    return by_tile.transpose(3, 1, 0, 2, 4).reshape(size, size, size, 3)


def rise(table: Colors, axis: int) -> float:
    """How much brighter the table is at the axis's end than at its start."""
    nodes = table.swapaxes(0, axis)
    return float((nodes[-1] - nodes[0]).mean())

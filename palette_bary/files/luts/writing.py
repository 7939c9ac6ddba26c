"""An image's LUT as a file that any program applies alike."""

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.lut import Lut, grid
from palette_bary.color.scales import continued_beyond
from palette_bary.errors import FileError
from palette_bary.files.images.recoloring import Recoloring
from palette_bary.files.luts import cube, hald

USUAL_SIZES = {"cube": 65, "hald": 64}
FINEST_SIZES = {"cube": cube.LARGEST_SIZE, "hald": 121}
MOST_ERROR = 2.0  # In levels RMS. A LUT that is further from the image's result is another look.


def lut_file(
    how: Recoloring | None, colors: Colors | None, title: str, kind: str, size: int | None
) -> bytes:
    """`colors` are some of the image's, with white at 1."""
    sizes = [size] if size else [USUAL_SIZES[kind], FINEST_SIZES[kind]]
    if not how:
        table = grid(sizes[0])
    elif how.full_scales[0] == 1 or colors is None:
        table = whole_table(how, sizes[0])
    else:
        table = table_for_narrow_data(how, colors, sizes)
    return cube.write(table, title) if kind == "cube" else hald.write(table)


def whole_table(how: Recoloring, size: int) -> Colors:
    """Over all the values that a file can store, since ffmpeg ignores a DOMAIN_MAX under 1."""
    table = grid(size).copy()
    with continued_beyond(table, how.full_scales[0]):
        table[:] = how.lut(table)
    return table


def table_for_narrow_data(how: Recoloring, colors: Colors, sizes: list[int]) -> Colors:
    """Such data span only a few of a table's cells, which may be too few for their map."""
    old_scale, new_scale = how.full_scales
    stored = colors * np.float32(old_scale)
    for size in sizes:
        table = whole_table(how, size)
        misses = Lut(table)(stored).clip(0) - how.lut(stored).clip(0)
        error = float(np.sqrt(np.square(misses).sum(1).mean())) / new_scale * LEVELS
        if error <= MOST_ERROR:
            return table
    raise FileError(
        f"its values fill too little of their range for a LUT, which would be {error:.1f} levels "
        "off; use --save-palette and `match`, or scale the values up"
    )

"""GDAL's no-data value. A pixel has no data where all of its color bands hold that value."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels, strips, white_of
from palette_bary.files.images.tiff.pages import Page
from palette_bary.files.metadata.tiff_tags import Tag


def stored_value(page: Page) -> int | None:
    """None also for a value that no sample can have, such as -9999 or nan."""
    try:
        value = float(str(page.tags.valueof(Tag.GDAL_NO_DATA)).replace(",", "."))
    except ValueError:
        return None
    return int(value) if value.is_integer() and 0 <= value < 1 << page.bitspersample else None


def valid_pixels(
    colors: Pixels, value: int | None, mask: NDArray[np.bool_] | None
) -> NDArray[np.bool_] | None:
    """None if all are valid."""
    valid = mask
    if value is not None:
        valid = np.zeros(colors.shape[:2], bool)
        for band in range(colors.shape[2]):
            valid |= colors[..., band] != value
        if mask is not None:
            valid &= mask
    return None if valid is None or valid.all() else valid


def avoid(colors: Pixels, value: int, valid: NDArray[np.bool_] | None) -> None:
    """Move valid samples one step off the value, since GDAL tests each band for it alone."""
    neighbor = value - 1 if value == white_of(colors.dtype) else value + 1
    for rows in strips(colors):
        collides = colors[rows] == value
        if valid is not None:
            collides &= valid[rows, :, None]
        colors[rows][collides] = neighbor

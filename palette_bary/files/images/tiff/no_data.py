"""GDAL's no-data values: one for all color bands, or one for each band."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels, strips
from palette_bary.files.images.tiff.pages import Page
from palette_bary.files.metadata.gdal import BandFacts
from palette_bary.files.metadata.tiff_tags import Tag


def stored_values(page: Page, facts: BandFacts) -> tuple[int | None, list[int] | None]:
    """The value for all color bands, and the values for each band. Either may be missing."""
    tagged = str(page.tags.valueof(Tag.GDAL_NO_DATA))
    texts = [facts.no_data.get(band, tagged) for band in range(page.samplesperpixel)]
    values = [sample_value(text, page) for text in texts]
    distinct = set(values) - {None}
    if len(distinct) == 1 or (not distinct and not facts.no_data_color):
        return next(iter(distinct), None), None
    if facts.no_data_color:
        values = [sample_value(text, page) for text in facts.no_data_color]
    color = [value for value in values if value is not None]
    if len(color) != page.samplesperpixel:
        return None, None
    return (color[0], None) if len(color) == 1 else (None, color)


def sample_value(text: str, page: Page) -> int | None:
    """None for a value that no sample can have, such as -9999 or nan."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return int(value) if value.is_integer() and 0 <= value < 1 << page.bitspersample else None


def differing(samples: Pixels, values: dict[int, int]) -> NDArray[np.bool_]:
    """Where any of these bands doesn't hold its value."""
    differs = np.zeros(samples.shape[:2], bool)
    for band, value in values.items():
        differs |= samples[..., band] != value
    return differs


def avoid(
    samples: Pixels, values: dict[int, int], band: int, white: int, valid: NDArray[np.bool_] | None
) -> None:
    """Where a valid pixel's bands all hold these values, move this one band a step off its own."""
    beside = values[band] - 1 if values[band] == white else values[band] + 1
    for rows in strips(samples):
        collides = ~differing(samples[rows], values)
        if valid is not None:
            collides &= valid[rows]
        samples[rows, :, band][collides] = beside

"""Depths between 8 and 16 bits, which a TIFF either packs or only declares."""

import re

import numpy as np
from tifffile import PHOTOMETRIC

from palette_bary.color.arrays import Pixels
from palette_bary.files.images.tiff.pages import Page
from palette_bary.files.metadata.tiff_tags import Tag

SIGNIFICANT_BITS = re.compile(r"""<(?:\w+:)?Pixels\b[^<>]*\bSignificantBits=["'](\d{1,2})["']""")


def packed_bits(page: Page) -> int | None:
    is_packed = page.bitspersample in range(9, 16) and page.photometric != PHOTOMETRIC.PALETTE
    return page.bitspersample if is_packed else None


def declared_bits(page: Page) -> int | None:
    """By OME's SignificantBits or by MaxSampleValue. 16 says nothing, being many a default."""
    if page.bitspersample != 16:
        return None
    if significant := SIGNIFICANT_BITS.search(page.description):
        bits = int(significant[1])
        return bits if 8 <= bits < 16 else None
    largest = np.ravel(page.tags.valueof(Tag.MAX_SAMPLE_VALUE, 0)).tolist()
    return next((bits for bits in range(8, 16) if set(largest) == {2**bits - 1}), None)


def as_counts(samples: Pixels, bits: int | None) -> Pixels:
    """Samples that fill 16 bits, back at the packed depth that they were read from."""
    if not bits:
        return samples
    counts = np.rint(np.linspace(0, 2**bits - 1, 1 << 16)).astype(np.uint16)
    return counts[samples]

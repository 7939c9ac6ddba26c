"""Chooses the quality for a format that doesn't record it, from the size of the source.

A second encoding needs somewhat more bytes than the first to add less error than the first made.
"""

import math
from bisect import bisect_right
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels

EncodeAtQuality = Callable[[Pixels, int], bytes]

AIMED_GROWTH, MOST_GROWTH = 1.48, 1.6
# The lowest is about what a phone's smallest files have. Below it, looks matter more than size.
QUALITIES = range(38, 101, 2)
QUALITY_PER_LOG_SIZE = 40
PATCH = 64  # The codec's largest block. Patches on its grid cost what they cost in the image.
PATCHES_PER_SIDE = 8


def near_source_size(encode: EncodeAtQuality, pixels: Pixels, source_size: int) -> bytes:
    """The image, encoded as finely as a little more than the source's size allows."""
    quality = estimated_quality(encode, pixels, AIMED_GROWTH * source_size)
    data = encode(pixels, quality)
    while len(data) > MOST_GROWTH * source_size and quality > QUALITIES[0]:
        excess = math.log(len(data) / (AIMED_GROWTH * source_size))
        quality = max(QUALITIES[0], quality - math.ceil(QUALITY_PER_LOG_SIZE * excess))
        data = encode(pixels, quality)
    return data


def estimated_quality(encode: EncodeAtQuality, pixels: Pixels, wanted_size: float) -> int:
    """Tries qualities on a small sample, since encoding the whole image is slow."""
    sample = patchwork(pixels)
    overhead = len(encode(np.zeros_like(sample[:PATCH, :PATCH]), QUALITIES[0]))

    def estimated_size(quality: int) -> float:
        return overhead + (len(encode(sample, quality)) - overhead) * pixels.size / sample.size

    fitting = bisect_right(QUALITIES, wanted_size, key=estimated_size)
    return QUALITIES[max(0, fitting - 1)]


def patchwork(pixels: Pixels) -> Pixels:
    """Patches from all over the image, side by side."""
    return pixels[np.ix_(*map(patch_lines, pixels.shape[:2]))]


def patch_lines(length: int) -> NDArray[np.intp]:
    """The rows, or the columns, that evenly spread patches cover."""
    if length <= PATCH * PATCHES_PER_SIDE:
        return np.arange(length)
    middles = (np.arange(PATCHES_PER_SIDE) + 0.5) / PATCHES_PER_SIDE
    starts = PATCH * (middles * (length // PATCH)).astype(np.intp)
    return (starts[:, None] + np.arange(PATCH)).ravel()

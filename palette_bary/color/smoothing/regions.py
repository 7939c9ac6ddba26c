"""Cuts a frame into tiles that overlap, so that it can be filtered in little memory."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

USUAL_SIDE = 384  # Of a tile, in pixels.
SPACING = 16  # Of the coarsest band. Sides are multiples of it, so that the pyramids line up.
PATCH, PATCHES_A_SIDE = 64, 5  # The side and the number of the samples that noise is read from.

Region = tuple[slice, slice]


def tilings(shape: Sequence[int], margin: int) -> Iterator[tuple[Region, ...]]:
    """In reading order: each tile's place, its padded place, and where it lies within that."""

    def spans(size: int) -> Iterator[tuple[slice, slice, slice]]:
        count = max(1, round(size / USUAL_SIDE))
        side = SPACING * math.ceil(size / count / SPACING)
        for start in range(0, size, side):
            end, first = min(size, start + side), max(0, start - margin)
            padded = slice(first, min(size, end + margin))
            yield slice(start, end), padded, slice(start - first, end - first)

    for rows in spans(shape[0]):
        for columns in spans(shape[1]):
            yield tuple(zip(rows, columns, strict=True))


def shrunk(region: Region, factor: int) -> Region:
    rows, columns = (slice(span.start // factor, -(-span.stop // factor)) for span in region)
    return rows, columns


def patches(shape: Sequence[int]) -> list[Region]:
    """A few small regions from across a frame, or all of a frame that is no larger than those."""
    if shape[0] * shape[1] <= 2 * (PATCH * PATCHES_A_SIDE) ** 2:
        return [np.s_[:, :]]
    tops, lefts = (
        np.linspace(0, max(0, size - PATCH), min(PATCHES_A_SIDE, -(-size // PATCH))).astype(int)
        for size in shape[:2]
    )
    return [np.s_[top : top + PATCH, left : left + PATCH] for top in tops for left in lefts]

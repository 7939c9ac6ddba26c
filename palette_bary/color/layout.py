"""Where a picture is light and dark, by which two versions of one picture are recognized."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels

Layout = NDArray[np.float32]
"""The steps in tone between neighboring cells of the frame, scaled to a length of 1."""

CELLS = 16  # Along each side. So few that a small shift or another size changes little.
PIXELS_A_CELL = 8  # Along each side.


def spread_over(shape: tuple[int, ...]) -> tuple[NDArray[np.intp], ...]:
    """The index of as many evenly spaced pixels of a frame as a layout needs."""
    places = (np.arange(CELLS * PIXELS_A_CELL) + 0.5) / (CELLS * PIXELS_A_CELL)
    return np.ix_(*((places * size).astype(np.intp) for size in shape[:2]))


def layout_of(tones: Pixels, counts: NDArray[np.bool_]) -> Layout:
    """Of the part that counts. Tones go by their rank, so that no grade changes the result."""
    rows, columns = counts.nonzero()
    box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    tones = np.where(counts, tones, np.median(tones[counts]))[box]
    cells = tones[spread_over(tones.shape)].reshape(CELLS, PIXELS_A_CELL, CELLS, -1).mean((1, 3))
    ranks = np.searchsorted(np.sort(cells, None), cells).astype(np.float32)
    steps = np.concatenate([np.diff(ranks, axis=axis).ravel() for axis in (0, 1)])
    return steps / (np.linalg.norm(steps) or 1)

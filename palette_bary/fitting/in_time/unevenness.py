"""Tells flicker that differs across the frame from clouds, passersby and dissolves.

One frame can't, so a whole window is judged. That also keeps the verdict from flickering.
"""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS, ramp
from palette_bary.fitting.in_time.cells import Plane, blurred, middle_of, tile_means

AROUND = 2.0  # In cells: the blur over which a place's unrest is taken.
WIDESPREAD = 0.7  # No tile counts more than this quantile does, or one passerby would decide.
FLICKERING = (0.6, 1.0)  # The jumpiness from which patches begin to count, and do in full.
# The share of a cell's change that its whole line must have for bands to begin to count, and to
# count in full. A cloud or a subject only covers a part of each line.
BANDED = (0.4, 0.6)
FAINTEST_BAND = 0.5 / LEVELS  # Added to a change, since one this small proves nothing.


class Unevenness(NamedTuple):
    """How sure it is, from 0 to 1, that there is flicker of each kind.

    Attributes:
        bands: Those that run along each axis: down the frame, and across it.
    """

    patches: float
    bands: tuple[float, float]

    @property
    def of_any_kind(self) -> float:
        return max(self.patches, *self.bands)


def unrest_of(tones: Plane) -> tuple[Plane, Plane]:
    """How much the tone around each cell varies, and how much of that is from frame to frame.

    The first axis is time. The second result is near 0 for a drift, and 2 for flicker.
    """
    variance = blurred(tones.var(0), AROUND)
    jumps = blurred(np.square(np.diff(tones, axis=0)).sum(0) / len(tones), AROUND)
    return np.sqrt(variance), jumps / (variance + np.float32(1e-12))


def patchiness_of(tones: Plane) -> float:
    spread, jumpiness = unrest_of(np.stack([tile_means(plane) for plane in tones]))
    weights = np.square(np.minimum(spread, np.quantile(spread, WIDESPREAD))) + 1e-12
    return float(ramp(np.average(jumpiness, weights=weights), *FLICKERING))


def bands_in(gains: Plane, weights: Plane) -> tuple[float, float]:
    """From each cell's gain at each time. Both are (frames, height, width)."""

    def left_by_means(axes: tuple[int, ...]) -> float:
        totals = weights.sum(axes, keepdims=True) + np.float32(1e-6)
        means = (weights * gains).sum(axes, keepdims=True) / totals
        return middle_of(np.abs(gains - means)[weights > 0.5]) + FAINTEST_BAND

    uneven = left_by_means((1, 2))
    down, across = (float(ramp(1 - left_by_means((axis,)) / uneven, *BANDED)) for axis in (1, 2))
    return down, across

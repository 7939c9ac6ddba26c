"""Tells flicker that differs across the frame from clouds, passersby and dissolves.

One frame can't, so a whole window is judged. That also keeps the verdict from flickering.
"""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS, ramp
from palette_bary.fitting.in_time.cells import Plane, blurred, middle_of, tile_means
from palette_bary.fitting.in_time.relighting import trust_in

AROUND = 2.0  # In cells: the blur over which a place's unrest is taken.
WIDESPREAD = 0.7  # No tile counts more than this quantile does, or one passerby would decide.
FLICKERING = (0.6, 1.0)  # The jumpiness from which patches begin to count, and do in full.
# The share of a cell's change that its whole line must have for bands to begin to count, and to
# count in full. A cloud or a subject only covers a part of each line.
BANDED = (0.4, 0.6)
STRENGTH_BLUR = 3.0  # In the cells given. A finer course along a band would trace subjects.
STRONGEST = 3.0  # Times the mean strength of a band.
FAINTEST_BAND = 0.5 / LEVELS  # Added to a change, since one this small proves nothing.


class Bands(NamedTuple):
    """Stripes of light that crawl over the frame.

    Attributes:
        certainty: From 0 to 1.
        axis: That along which they run: 0 is down the frame, and 1 across it.
        strengths: How strong they are along it, as when a lamp lights one side. About 1.
    """

    certainty: float
    axis: int
    strengths: Plane


class Unevenness(NamedTuple):
    """`patches` is how certain it is, from 0 to 1, that patches of the picture flicker."""

    patches: float
    bands: Bands

    @property
    def certainty(self) -> float:
        return max(self.patches, self.bands.certainty)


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


def bands_in(gains: Plane, weights: Plane) -> Bands:
    """From each cell's gain at each time. Both are (frames, height, width)."""

    found = []
    for axis in (0, 1):
        trust = weights
        for _ in range(2):  # The second time without what moved.
            uneven = gains - mean_along(gains, trust, (1, 2))
            lines = mean_along(uneven, trust, (1 + axis,))
            strengths = strengths_of(lines, uneven, trust, axis)
            misfits = np.abs(uneven - strengths * lines)
            typical = usual(misfits, weights)
            trust = weights * trust_in(misfits, typical)
        certainty = ramp(1 - typical / usual(np.abs(uneven), weights), *BANDED)
        found.append(Bands(float(certainty), axis, strengths))
    return max(found, key=lambda bands: bands.certainty)


def strengths_of(lines: Plane, gains: Plane, weights: Plane, axis: int) -> Plane:
    pulls, masses = (
        blurred((weights * lines * part).sum((0, 2 - axis), keepdims=True)[0], STRENGTH_BLUR)
        for part in (gains, lines)
    )
    return (pulls / (masses + np.float32(1e-9))).clip(0, STRONGEST)


def mean_along(values: Plane, weights: Plane, axes: tuple[int, ...]) -> Plane:
    totals = weights.sum(axes, keepdims=True) + np.float32(1e-6)
    return np.asarray((weights * values).sum(axes, keepdims=True) / totals)


def usual(sizes: Plane, weights: Plane) -> float:
    return middle_of(sizes[weights > 0.5]) + FAINTEST_BAND

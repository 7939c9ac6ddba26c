"""Smooths a shot's grades in time, except where they undo the shot's own flicker."""

from collections.abc import Sequence

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.overlaps.grades import NO_GRADE, TERMS, Matrix

REACH = 12  # So many frames on either side count toward a frame's trend.
UNSEEN = 0.25 / LEVELS  # A departure from the trend that is about so small, by its RMS, is noise.


def steadied(amounts: Matrix, steps: Matrix, colors: Sequence[Colors]) -> Matrix:
    """Grades' amounts, (frames, TERMS), without the fits' noise or the reference's flicker.

    Args:
        steps: Those of the grades from each frame onto the one before.
        colors: A sample of each frame's.
    """
    held_to_first = np.cumsum(steps, 0)
    result = trend_of(amounts)
    departures, remedies = amounts - result, held_to_first - trend_of(held_to_first)
    for place, sample in enumerate(colors):
        moves = moves_of(sample)
        departure, remedy = moves @ departures[place], moves @ remedies[place]
        share = departure @ remedy / (departure @ departure + UNSEEN**2)
        result[place] += np.clip(share, 0, 1) * departures[place]
    return result


def moves_of(colors: Colors) -> Matrix:
    """Rows whose product with a grade's amounts has the length of the colors' RMS move."""
    rows = NO_GRADE.jacobian(colors, np.zeros((len(colors), 2), np.float32)).reshape(-1, TERMS)
    return rows.astype(np.float64) / np.sqrt(len(colors))


def trend_of(values: Matrix) -> Matrix:
    """By a straight line through each one's neighbors, which doesn't drag a drift at the ends."""
    result = np.empty_like(values)
    for place in range(len(values)):
        near = np.arange(max(0, place - REACH), min(len(values), place + REACH + 1))
        roots = np.cos((near - place) / (REACH + 1) * np.pi / 2)
        line = np.stack([roots, roots * (near - place)], 1)
        result[place] = np.linalg.pinv(line)[0] * roots @ values[near]
    return result

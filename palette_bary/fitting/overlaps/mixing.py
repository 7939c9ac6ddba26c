"""Tells when two images differ by a full mix of the channels, as after a channel mixer."""

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.spots import Spots, grade_onto

ORDINARY, FULL_MIX = grades.stiffness(), grades.mixing_stiffness()
# A full mix can throw the colors that no spot has. So it must take a gap that shows down to a
# share of itself, and to a share of the spots' spread.
PLAIN_GAP, MUCH_CLOSER, NEARLY_EXACT = 1.5 / LEVELS, 0.5, 0.06
MOST_SPOTS = 0.7  # The quantile that is judged: a mix may leave grays alone, and some spots move.


def calls_for_a_mix(spots: Spots) -> bool:
    if (gap := usual_size(grade_onto(spots, ORDINARY)[1])) < PLAIN_GAP:
        return False
    spread = usual_size(spots.colors[1] - spots.colors[1].mean(0))
    left = usual_size(grade_onto(spots, FULL_MIX)[1])
    return left < min(MUCH_CLOSER * gap, NEARLY_EXACT * spread)


def usual_size(gaps: Colors) -> float:
    return float(np.quantile(np.linalg.norm(gaps, axis=1), MOST_SPOTS))

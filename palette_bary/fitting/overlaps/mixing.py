"""Tells when two images differ by a full mix of the channels, as after a channel mixer."""

import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.grades import NO_GRADE
from palette_bary.fitting.overlaps.spots import Spots, gap_sizes, grade_onto

FULL_MIX = grades.mixing_stiffness()
# A full mix can throw the colors that no spot has, so it must close a gap that shows, by much.
PLAIN_GAP, MUCH_CLOSER = 1.5 / LEVELS, 0.5
MOST_SPOTS = 0.7  # The quantile that is judged: a mix may leave grays alone, and some spots move.


def calls_for_a_mix(spots: Spots, sizes_left: grades.Matrix) -> bool:
    """`sizes_left` are those of the gaps that an ordinary grade leaves."""
    gap = np.quantile(sizes_left, MOST_SPOTS)
    if gap < PLAIN_GAP:
        return False
    mix, _ = grade_onto(spots, FULL_MIX)
    # A mix could also close the gaps by fading, so they are taken relative to what it leaves.
    fading = min(1.0, mix(spots.colors[0]).std(0).sum() / spots.colors.std(1).sum(1).mean())
    return bool(np.quantile(gap_sizes(spots, mix, NO_GRADE), MOST_SPOTS) < MUCH_CLOSER * fading * gap)

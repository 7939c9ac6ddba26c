"""Tells an overlap that is only the subject's own markings, seen again in another pose or place.

Curves and a shading that are fitted on so few and so unlike spots would spoil the places.
"""

import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.overlaps.links import PLAIN, area_of
from palette_bary.fitting.overlaps.spots import Spots, grade_onto
from palette_bary.fitting.overlaps.views import View

SMALL_PART = 0.4  # Of a frame. Spots that spread further show the place too.
LOOSE_GAP = 10 / LEVELS  # The typical one that a grade leaves. One scene in one light leaves less.


def is_loose(spots: Spots, first: View, second: View) -> bool:
    if max(area_of(spots.places[0], first), area_of(spots.places[1], second)) > SMALL_PART:
        return False
    return bool(np.median(np.linalg.norm(grade_onto(spots, PLAIN)[1], axis=1)) > LOOSE_GAP)

"""Links two views that have too few distinct matches, as of a building in another light.

A few matches that agree on a turn, a zoom and a shift say where to look for the rest. There, a
feature needs only to be among the likeliest, so a facade's repeated windows count too.
"""

import cv2
import numpy as np

from palette_bary.fitting.overlaps import links
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.overlaps.links import PIXELS, Matches
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.overlaps.views import View, ViewSampler

FEWEST_SEEDS, SEED_TOLERANCE = 4, 0.016  # Matches that must agree, to within so much in places.
REACH = 0.025  # In places: how far from where they put it a feature is looked for.
SIZE_RATIO = 1.5  # How far its size may be from what the zoom would make it.
LIKELIEST = 5  # It must be among so many features. Chance then gives up to about 12 matches.


def link_on_a_second_look(first: View, second: View) -> Spots | None:
    if not (matches := links.matches_between(first, second)):
        return None
    here, there = PIXELS * matches.places
    motion, _ = cv2.estimateAffinePartial2D(
        here, there, ransacReprojThreshold=PIXELS * SEED_TOLERANCE
    )
    if motion is None:
        return None
    motion = motion / [1, 1, PIXELS]
    if agreeing(matches.numbers, motion, first, second).numbers.shape[1] < FEWEST_SEEDS:
        return None
    likeness = links.unit_rows(first.descriptors) @ links.unit_rows(second.descriptors).T
    likeliest = np.argpartition(-likeness, LIKELIEST, axis=1)[:, :LIKELIEST]
    numbers = np.stack([np.arange(len(likeliest)).repeat(LIKELIEST), likeliest.ravel()])
    found = agreeing(numbers, motion, first, second)
    return links.link_at_matches(found, ViewSampler(first), ViewSampler(second))


def agreeing(numbers: Matrix, motion: Matrix, first: View, second: View) -> Matches:
    """Those of these pairs of features whose places and sizes the motion explains."""
    expected = first.places[numbers[0]] @ motion[:, :2].T + motion[:, 2]
    is_near = np.linalg.norm(second.places[numbers[1]] - expected, axis=1) < REACH
    ratios = first.sizes[numbers[0]] * np.hypot(*motion[0, :2]) / second.sizes[numbers[1]]
    is_as_large = (ratios > 1 / SIZE_RATIO) & (ratios < SIZE_RATIO)
    return links.matches_of(numbers[:, is_near & is_as_large], first, second)

"""Judges overlaps that may be no more than a subject's shape and markings, seen again elsewhere."""

import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.overlaps.links import FEWEST_SPOTS, PLAIN, area_of
from palette_bary.fitting.overlaps.spots import Spots, grade_onto
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.subject.light import light_gap, noise_in
from palette_bary.fitting.subject.logs import tints_of
from palette_bary.fitting.subject.plausibility import (
    MOST_CLASHING,
    clashes,
    halfway,
    is_clear,
    is_possible,
)

# A thing has another color if this share of the spots clash by so much, as `tints_of` has it.
# Foliage that is seen from two points clashes too, but by less.
REPAINTED, OTHER_TINT = 0.1, 1.0
SMALL_PART = 0.4  # Of a frame. Spots that spread further show the place too.
LOOSE_GAP = 10 / LEVELS  # The typical one that a grade leaves. One scene in one light leaves less.


def in_one_dye(spots: Spots) -> Spots | None:
    """Without a product that comes in another color, which curves would repaint."""
    is_told = is_clear(spots.colors)
    if not is_told.any():
        return spots
    colors = spots.colors[:, is_told]
    noise = np.sum([noise_in(side, np.zeros_like(side)) for side in colors], 0)
    light = light_gap(colors, noise).light
    if not is_possible(light - light.mean()):  # Overlaps may be any number of stops apart.
        return None
    met = halfway(spots.colors, light)
    is_clashing = clashes(met)
    is_far = is_clashing & (
        np.linalg.norm(tints_of(met[0]) - tints_of(met[1]), axis=1) > OTHER_TINT
    )
    if is_far[is_told].mean() < REPAINTED and is_clashing[is_told].mean() <= MOST_CLASHING:
        return spots
    is_kept = is_told & ~is_clashing
    return spots.where(is_kept) if is_kept.sum() >= FEWEST_SPOTS else None


def is_loose(spots: Spots, first: View, second: View) -> bool:
    """Curves and a shading that are fitted on so few and so unlike spots would spoil the places."""
    if max(area_of(spots.places[0], first), area_of(spots.places[1], second)) > SMALL_PART:
        return False
    return bool(np.median(np.linalg.norm(grade_onto(spots, PLAIN)[1], axis=1)) > LOOSE_GAP)

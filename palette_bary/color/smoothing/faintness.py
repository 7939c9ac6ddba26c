"""What counts as too faint to be content. The frame's own noise sets the limits."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.color.smoothing import bands
from palette_bary.color.smoothing.bands import Tile


class Limit(NamedTuple):
    """The RMS of a band's lightness, and of its tint, from which on it is all content."""

    lightness: float
    tint: float


# In levels, from the finest band to the coarsest.
USUAL = [Limit(4.0, 5.0), Limit(3.0, 4.2), Limit(2.25, 3.5), Limit(1.7, 3.0), Limit(1.25, 2.5)]
QUIET_SHARE = 0.2  # Noise is measured at this quantile of a band's energy.
# From a band's strength in the quiet parts of the frame to its limit, as shares of the usual one.
# Fine noise can be loud. But if even the quiet parts are louder than noise gets, that is texture.
FINE_RESPONSE = ([0.11, 0.5, 1.0, 1.4], [0.6, 2.0, 2.0, 0.5])
COARSE_RESPONSE = ([0.11, 0.25], [0.6, 1.0])
FINE_BANDS = 2  # So many are worked out at full size, and the rest on a small copy.
CROSS_TALK = 1 / 9  # An edge in lightness alone is one in tint too once it is mapped, and back.


def limits_in(samples: Sequence[Tile], numbers: range, has_holes: bool) -> list[Limit]:
    """For the bands with these numbers, of which the samples' own finest is the first."""
    energies: list[list[Tile]] = [[] for _ in numbers]
    for sample in samples:
        levels = bands.pyramid(sample, len(numbers), has_holes)
        for level, found in enumerate(energies):
            energy = bands.energy(bands.band(levels[level], levels[level + 1], has_holes))
            found.append(energy.reshape(-1, 4))
    limits = []
    for number, found in zip(numbers, energies, strict=True):
        values, usual = np.concatenate(found).T[:2], np.divide(USUAL[number], LEVELS)
        # Clipped areas and holes have no noise, and say nothing about the rest.
        values = np.sort(values.compress(values[0] > 1e-10, axis=1))
        quiet = np.sqrt(values[:, int(QUIET_SHARE * values.shape[1])]) if values.size else 0
        response = FINE_RESPONSE if number < FINE_BANDS else COARSE_RESPONSE
        limits.append(Limit(*(usual * np.interp(quiet / usual, *response)).tolist()))
    return limits


def content_in(energy: Tile, limit: Limit) -> Tile:
    """For lightness and each tint: 0 where there is no detail, and 1 at the limit."""
    lightness, tint = limit.lightness**-2, limit.tint**-2
    for_tints = [CROSS_TALK * lightness, tint, 0, 0]
    rows = [[lightness, CROSS_TALK * tint, 0, 0], for_tints, for_tints, [0, 0, 0, 0]]
    return cv2.transform(energy, np.array(rows, np.float32))


def share_to_remove(content: Tile, old_energy: Tile, new_energy: Tile) -> Tile:
    """Of a band that grew: all of the growth where it is faint, and exactly none past the limit.

    It works in place, on all three.
    """
    faintness = np.square(shortfall(np.square(content, out=content)), out=content)
    old_energy += 1e-12
    new_energy += 1e-12
    old_energy /= new_energy
    faintness *= shortfall(np.sqrt(old_energy, out=old_energy))
    return faintness


def shortfall(values: Tile) -> Tile:
    """How far each is below 1, in place."""
    cv2.threshold(values, 1, 1, cv2.THRESH_TRUNC, dst=values)  # Far faster than NumPy's minimum.
    return np.subtract(1, values, out=values)

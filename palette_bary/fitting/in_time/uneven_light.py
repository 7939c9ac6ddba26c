"""Fits flicker that differs across the frame: broad patches, and a rolling shutter's bands."""

from functools import lru_cache

import cv2
import numpy as np

from palette_bary.color.arrays import LEVELS, Colors, ramp
from palette_bary.fitting.in_time.cells import Plane, lengths, middle_of
from palette_bary.fitting.in_time.unevenness import Bands, Unevenness

WAVES = 6  # Half waves along each side, of which patches are made. Finer ones would trace subjects.
FIRMNESS = 2e-4  # How firmly the broadest is held at 0, against the pull of all the cells.
LEAST_SUPPORT = 0.02  # A row that has this share of the mean row's weight gets half of its gain.
# Patches are used from where they take away the first share of the misfit, and in full by the
# second. What moved lowers it too, but only here and there.
CONVINCING = (0.12, 0.3)
UNSEEN = 0.3 / LEVELS  # Added to a misfit, since lowering one this small proves nothing.


def gains_for(gaps: Colors, responses: Colors, weights: Plane, unevenness: Unevenness) -> Colors:
    """For each cell and channel. Times the responses, they close what they can of the gaps."""
    pulls, masses = weights[..., None] * responses * gaps, weights[..., None] * responses**2
    counted = weights > 0

    def misfit(gains: Colors) -> float:
        return middle_of(lengths(gaps - gains * responses)[counted]) + UNSEEN

    # Bands go first, since patches would stand in for broad ones, and fit them badly.
    bands = bands_for(pulls, masses, unevenness.bands)
    if not unevenness.patches:
        return bands
    patches = patches_for(pulls - masses * bands, masses)
    share = ramp(1 - misfit(bands + patches) / misfit(bands), *CONVINCING)
    return bands + patches * (unevenness.patches * share)


def bands_for(pulls: Colors, masses: Colors, bands: Bands) -> Colors:
    """One amount for each line of cells."""
    if not bands.certainty:
        return np.zeros_like(pulls)
    strengths = cv2.resize(bands.strengths, pulls.shape[1::-1])[..., None]
    totals = (masses * strengths**2).sum(bands.axis, keepdims=True)
    totals += LEAST_SUPPORT * totals.mean() + 1e-9
    amounts = (pulls * strengths).sum(bands.axis, keepdims=True) / totals
    return np.asarray(bands.certainty * amounts * strengths, np.float32)


def patches_for(pulls: Colors, masses: Colors) -> Colors:
    down, across = waves_along(pulls.shape[0]), waves_along(pulls.shape[1])
    orders = np.add.outer(np.arange(WAVES) ** 2, np.arange(WAVES) ** 2).ravel()
    patches = np.empty_like(pulls)
    for channel in range(3):
        mass = masses[..., channel]
        # The waves are products of two, so the sums can be taken along one side at a time.
        products = (pairs_of(down).T @ mass @ pairs_of(across)).reshape([WAVES] * 4)
        products = products.swapaxes(1, 2).reshape(WAVES**2, WAVES**2).astype(np.float64)
        products += np.diag(FIRMNESS * mass.sum() * (1 + orders) + 1e-9)
        amounts = np.linalg.solve(products, (down.T @ pulls[..., channel] @ across).ravel())
        patches[..., channel] = down @ amounts.reshape(WAVES, WAVES) @ across.T
    return patches


@lru_cache(4)
def waves_along(size: int) -> Plane:
    """(size, WAVES)."""
    places = (np.arange(size) + 0.5) / size
    return np.cos(np.pi * np.outer(places, np.arange(WAVES))).astype(np.float32)


def pairs_of(waves: Plane) -> Plane:
    return (waves[:, :, None] * waves[:, None]).reshape(len(waves), -1)

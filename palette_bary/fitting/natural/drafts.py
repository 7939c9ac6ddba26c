"""The maps that a finding calls for. Each leads to the barycenter, or to a target."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from palette_bary.color.arrays import ColorMap, Colors, ramp
from palette_bary.color.extension import extended
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.lab import to_lab
from palette_bary.color.palette import fewer
from palette_bary.fitting.natural.backdrop import Light
from palette_bary.fitting.networks import Networks

UNDO_STEPS, UNDO_PACE = 14, 0.6  # Enough to invert a grade whose slope is from 0.3 to 3.
# The RMS tint, in CIELAB, that tone doesn't explain: of a toned print, and of a dull color photo.
MONOCHROME, COLORED = 0.8, 2.0


def undone(grade: ColorMap, colors: Colors) -> Colors:
    guess = colors
    for _ in range(UNDO_STEPS):
        guess = guess + np.float32(UNDO_PACE) * (colors - grade(guess))
    return guess


def regraded(
    colors: Colors, grades: Sequence[ColorMap], weights: Sequence[float], number: int
) -> Colors:
    """The weighted mean of how all the images would show these colors of one: their barycenter."""
    common, result = grades[number](colors), np.zeros_like(colors)
    for other, (grade, weight) in enumerate(zip(grades, weights, strict=True)):
        if weight:
            result += np.float32(weight) * (colors if other == number else undone(grade, common))
    return result


def gains_for(lights: Sequence[Light], weights: Sequence[float], number: int) -> Colors:
    """From one image's light to the weighted mean of those that are known."""
    total, known_weight = np.zeros(3, np.float32), 0.0
    for light, weight in zip(lights, weights, strict=True):
        if light is not None:
            total, known_weight = total + weight * light, known_weight + weight
    if (light := lights[number]) is None or not known_weight:
        return np.ones(3, np.float32)
    return total / known_weight / light


def transported(networks: Networks, cloud: Colors) -> ColorMap:
    if networks.through_gray:
        return networks.forward
    return partial(extended, FittedMap(networks.forward, cloud))


def colorfulness(cloud: Colors) -> float:
    """0 for a gray or toned picture, in which skin has no color of its own, and 1 for any other."""
    tone, tint = to_lab(fewer(cloud, 1024))
    terms = np.vander(tone / 100, 4)
    left = tint - terms @ np.linalg.lstsq(terms, tint, rcond=1e-5)[0]
    return float(ramp(np.mean(np.abs(left) ** 2) ** 0.5, MONOCHROME, COLORED))

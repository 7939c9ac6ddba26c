"""Measures how the light on a subject differs between two images, and how sure that is.

A light is three numbers: the logarithm of each channel's gain, on encoded values.
"""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors, highest_channel, ramp
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.subject.logs import DARKEST, logs_of

# The ways in which light varies: exposure, blue to amber as a hot body glows, and magenta to green.
AXES = np.array([[1, 1, 1], [0.85, 0, -1.15], [-1 / 3, 2 / 3, -1 / 3]]).T
STRAYS = np.array([0.2, 0.12, 0.08])  # How far a photo's light usually is from the set's, on each.
USUAL_LIGHTS = AXES @ np.diag(STRAYS**2) @ AXES.T  # As a covariance.
USUAL_GAPS = 2 * USUAL_LIGHTS  # That of the difference between two photos.

# How far a patch's logarithms may be off for other reasons than the light.
SHADING = 0.4  # In all channels alike, as it turns toward the light or away.
TINT_NOISE = 0.015  # In each channel, at the least.
BLACK_NOISE = 0.005  # Flare and the camera's black point add so much, which tells in the dark.
VIVID = 0.1  # At full saturation: each camera and each lamp renders a vivid color its own way.
WEAK_CHANNEL = 0.1  # At half of the highest channel. Far below, a channel is gloss and not paint.
MOTTLED = 0.5  # For each unit of mottling, since two patches never cover quite the same parts.
CLIPPING = (0.94, 0.99)  # Over these values a channel comes to say nothing.

OUTLIER = 3.0  # A patch counts a quarter when its misfit is this many times the typical one.
LEAST_MISFIT = 0.4  # The typical one counts as no less, in units of the noise above.
INDEPENDENT_PATCHES = 12  # The patches of one subject err alike, so they are worth only so many.
ROUNDS = 6  # Of weighing the patches anew.


class LightGap(NamedTuple):
    """The light to add to the first image to get the second's, and its inverse covariance."""

    light: Matrix
    precision: Matrix


def saturation_of(colors: Colors) -> Colors:
    return 1 - np.maximum(colors.min(-1), DARKEST) / np.maximum(highest_channel(colors), DARKEST)


def noise_in(colors: Colors, mottling: Colors) -> Colors:
    """The variance of each channel's logarithm, apart from the shading."""
    signals = np.maximum(colors, DARKEST)
    weakness = np.square(highest_channel(signals)[:, None] / signals - 1)
    return (
        TINT_NOISE**2
        + np.square(BLACK_NOISE / signals)
        + np.square(VIVID * saturation_of(colors))[:, None]
        + np.square(WEAK_CHANNEL * weakness)
        + np.square(MOTTLED * mottling)
        + ramp(colors, *CLIPPING)
    )


def light_gap(colors: Colors, noise: Colors) -> LightGap:
    """From matched patches' colors, (2, count, 3), and the sum of their noise, (count, 3)."""
    gaps = logs_of(colors[1]) - logs_of(colors[0])
    precisions = np.linalg.inv(noise[..., None] * np.eye(3) + SHADING**2)
    light = np.median(gaps, 0)
    for _ in range(ROUNDS):
        squares = np.einsum("ni,nij,nj->n", gaps - light, precisions, gaps - light)
        typical = max(float(np.median(squares)), LEAST_MISFIT**2)
        trust = 1 / np.square(1 + squares / (OUTLIER**2 * typical))
        trusted = precisions * (trust / trust.sum())[:, None, None]
        light = np.linalg.solve(trusted.sum(0), np.einsum("nij,nj->i", trusted, gaps))
    return LightGap(light, trusted.sum(0) * INDEPENDENT_PATCHES / typical)


def combined(first: LightGap, second: LightGap) -> LightGap:
    """Two measures of one gap. Together they must say something of every axis."""
    precision = first.precision + second.precision
    pull = first.precision @ first.light + second.precision @ second.light
    return LightGap(np.linalg.solve(precision, pull), precision)


def likeliest_light(gap: LightGap) -> Matrix:
    """Where the patches say little, it keeps to the lights that there usually are."""
    return combined(gap, LightGap(np.zeros(3), np.linalg.inv(USUAL_GAPS))).light


def without_exposure(gap: LightGap) -> LightGap:
    """What it says of the tint alone."""
    along = gap.precision.sum(1)
    return LightGap(gap.light, gap.precision - np.outer(along, along) / along.sum())

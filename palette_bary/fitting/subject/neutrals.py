"""Holds each place's neutrals, where a subject is a poor guide to the light of the whole photo.

A subject may be all one vivid color, or stand in the shade. The grays around it can then hold a
correction back. They never cause one, or sand would be turned into asphalt.
"""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors, highest_channel
from palette_bary.fitting.overlaps.grades import Grade, Matrix
from palette_bary.fitting.subject.light import AXES, CLIPPING, LightGap, combined
from palette_bary.fitting.subject.logs import tints_of

NEAR_GRAY = 0.2  # How far from the image's gray a tint still counts toward it.
LIKELY_CAST = 0.25  # A gray that is tinted much more than this is rather paint, or a plant.
HOLD = 0.013  # How far a correction may part from the grays, if a whole image is made of them.
ROUNDS = 6  # Of moving toward the nearest crowd of tints.
TINT_ONLY = np.eye(3) - 1 / 3


class Neutral(NamedTuple):
    """The color that passes for gray in an image, and how much of the image has it."""

    color: Colors
    share: float

    def graded(self, grade: Grade) -> Neutral:
        return Neutral(grade(self.color[None])[0], self.share)


def neutral_in(colors: Colors) -> Neutral:
    tints, tint = tints_of(colors), np.zeros(3)
    signals = colors.mean(1).clip(0) * (highest_channel(colors) < CLIPPING[1]) + 1e-6
    for _ in range(ROUNDS):
        weights = signals * bell(tints - tint, NEAR_GRAY) + 1e-12
        tint = weights @ tints / weights.sum()
    tone = np.average(colors.mean(1), weights=weights)
    share = weights.sum() / signals.sum() * bell(tint, LIKELY_CAST)
    return Neutral((tone * np.exp(tint)).astype(np.float32), max(float(share), 1e-6))


def bell(tints: Matrix, width: float) -> Colors:
    return np.exp(-np.square(tints / width).sum(-1) / 2)


def held_back(gap: LightGap, first: Neutral, second: Neutral) -> LightGap:
    """Drawn toward as much of the subject's gap as the grays show too."""
    asked = np.linalg.solve(AXES, gap.light)
    shown = np.linalg.solve(AXES, tints_of(second.color) - tints_of(first.color))
    agreed = shown.clip(np.minimum(asked, 0), np.maximum(asked, 0))
    variance = HOLD**2 * (1 / first.share + 1 / second.share)
    return combined(gap, LightGap(AXES @ agreed, TINT_ONLY / variance))

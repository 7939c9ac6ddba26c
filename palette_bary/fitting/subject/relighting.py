"""Turns a change of light into a grade: a gain for each channel, with a shoulder at the top."""

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.fitting.overlaps.grades import (
    CURVES,
    KNOTS,
    MIXES,
    SPANS,
    Grade,
    Matrix,
    clipped_areas,
)

KNEE = 0.8  # The share of white from which highlights are rolled off.
BRIGHTEST = 0.999  # The quantile of a channel that must stay within white. The rest are glints.
KNOT_LEVELS = (np.arange(KNOTS) - 0.5) / SPANS  # A straight curve has these values at its knots.


def relit(grade: Grade, light: Matrix, colors: Colors) -> Grade:
    """The grade, and then the light. `colors` is a sample of the image, from before either."""
    if not light.any():
        return grade
    gains, amounts = np.exp(light), grade.amounts.copy()
    peaks = gains * np.quantile(grade(colors), BRIGHTEST, axis=0).clip(0, 1)
    is_blown, _ = clipped_areas(colors)
    for curve, gain, peak in zip(amounts[CURVES].reshape(3, KNOTS), gains, peaks, strict=True):
        values = gain * (KNOT_LEVELS + curve)
        if peak > 1 or is_blown:  # A blown area has no color to correct, so it stays white.
            values = ending_at_white(values, peak)
        curve[:] = values - KNOT_LEVELS
    amounts[MIXES] *= gains.repeat(2)
    return Grade(amounts)


def ending_at_white(values: Matrix, peak: float) -> Matrix:
    """A curve's knots, bent from the knee on so that `peak` becomes white."""
    knee = KNEE * min(peak, 1)
    bend = 1 / (1 - knee) - 1 / (peak - knee)
    excess = (values - knee).clip(0)
    bent = values - excess + excess / (1 + bend * excess.clip(max=peak - knee))
    if peak < values[-1] and peak > values[-2]:  # The curve ends midway between its last two knots.
        bent[-1] = max(2 - bent[-2], bent[-2])
    return bent

"""Turns a change of light into a grade: a gain for each channel, with a shoulder at the top."""

from dataclasses import dataclass, replace

import numpy as np

from palette_bary.color.arrays import ColorMap, Colors
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.slopes import slopes_at
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import (
    CURVES,
    KNOTS,
    SPANS,
    TERMS,
    Grade,
    Matrix,
    clipped_areas,
    fit_of,
)

KNEE = 0.8  # The share of white from which highlights are rolled off.
BRIGHTEST = 0.999  # The quantile of a channel that must stay within white. The rest are glints.
KNOT_LEVELS = (np.arange(KNOTS) - 0.5) / SPANS  # A straight curve has these values at its knots.


@dataclass(frozen=True, eq=False)
class InTurn:
    first: ColorMap
    second: ColorMap

    def __call__(self, colors: Colors) -> Colors:
        return self.second(self.first(colors))


def relit(fit: Fit, light: Matrix, colors: Colors, max_slope: float) -> Fit:
    """An image's fit to its overlaps, if any, and then the light. `colors` is a sample of it."""
    if not isinstance(fitted := fit.color_map, FittedMap):
        return fit_of(grade_for(light, colors), colors, max_slope)
    room = max(1, max_slope / float(slopes_at(fitted.function, colors[::8]).max()))
    added = relit(Fit(), light, fitted.function(colors), room).color_map
    if not isinstance(added, FittedMap):
        return fit
    return Fit(replace(fitted, function=InTurn(fitted.function, added.function)))


def grade_for(light: Matrix, colors: Colors) -> Grade:
    gains, amounts = np.exp(light), np.zeros(TERMS)
    peaks = gains * np.quantile(colors, BRIGHTEST, axis=0).clip(0, 1)
    is_blown, _ = clipped_areas(colors)
    for curve, gain, peak in zip(amounts[CURVES].reshape(3, KNOTS), gains, peaks, strict=True):
        values = gain * KNOT_LEVELS
        if gain != 1 and (peak > 1 or is_blown):  # A blown area has no color, so it stays white.
            values = ending_at_white(values, peak)
        curve[:] = values - KNOT_LEVELS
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

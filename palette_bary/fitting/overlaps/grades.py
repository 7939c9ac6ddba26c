"""The maps that are fitted on shared spots: a shading, a curve per channel, and a little mixing.

They are few enough in terms that colors which only one image has follow the same grade.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palette_bary.color import shading
from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.clipping import MOST_WEIGHT, clipped_ends
from palette_bary.color.fitted_map import COARSE_LUT, FittedMap
from palette_bary.color.slopes import slopes_at
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.views import Places

Matrix = NDArray[Any]

SPANS = 7  # Of each channel's quadratic spline, from black to white.
KNOTS = SPANS + 2
CURVES, MIXES = slice(0, 3 * KNOTS), slice(3 * KNOTS, 3 * KNOTS + 6)
SHADING = slice(MIXES.stop, MIXES.stop + shading.TERMS)
TERMS = SHADING.stop
OTHER_CHANNELS = np.array([[1, 2], [0, 2], [0, 1]])
CHANNELS = np.arange(3)
LEAST_SLOPE = 0.15  # Of a curve, so that it always rises.
UNSEEN = 0.3 / LEVELS  # A change of the colors that no rounding would show.
UNSEEN_SHADING = 0.004  # So much of a term moves no color by a whole level.

# How far each term is expected to stray, before any spot is seen. White is 1.
ANY_MOVE, BEND = 0.5, 0.045  # A knot, and a bend that all three curves share.
CHANNEL_BEND, CHANNEL_TILT = 0.006, 0.05  # A bend and a rise in which one curve differs.
BLACK_MOVE, MIXING, PINNED = 0.04, 0.06, 0.003  # Black, a channel's mix, and an end that is held.


def spline_at(values: Colors) -> tuple[NDArray[np.intp], Matrix]:
    """The first of the three knots that each value leans on, and its weights on them."""
    places = values.clip(0, 1) * SPANS
    first = np.minimum(places.astype(np.intp), SPANS - 1)
    part = places - first.astype(np.float32)
    return first, np.stack([np.square(1 - part) / 2, 0.5 + part * (1 - part), part * part / 2])


@dataclass(frozen=True, eq=False)
class Grade:
    """`amounts` has TERMS numbers, which are all 0 for no change."""

    amounts: Matrix

    def __call__(self, colors: Colors) -> Colors:
        """Without the shading."""
        amounts = self.amounts.astype(np.float32)
        first, weights = spline_at(colors)
        first += KNOTS * CHANNELS
        mixing = np.zeros((3, 3), np.float32)
        mixing[OTHER_CHANNELS, CHANNELS[:, None]] = amounts[MIXES].reshape(3, 2)
        mixing[CHANNELS, CHANNELS] = 1 - mixing.sum(0)  # So that grays are left to the curves.
        result = colors @ mixing
        for step, weight in enumerate(weights):
            result += weight * amounts[first + step]
        return result

    def shaded(self, colors: Colors, places: Places) -> Colors:
        if not self.amounts[SHADING].any():
            return colors
        gain = shading.gain_at(self.amounts[SHADING].astype(np.float32), *places.T)
        return colors + gain[:, None] * shading.response(colors)

    def at(self, colors: Colors, places: Places) -> Colors:
        return self(self.shaded(colors, places))

    def brightened(self, gains: Colors) -> Grade:
        """With so much more of each channel."""
        amounts = self.amounts.copy()
        amounts[CURVES] += np.outer(gains, (np.arange(KNOTS) - 0.5) / SPANS).ravel()
        return Grade(amounts)

    def slopes(self, colors: Colors) -> Colors:
        """Of each channel's curve, roughly."""
        rises = np.diff(self.amounts[CURVES].reshape(3, KNOTS)) * SPANS
        nearest = np.rint(colors.clip(0, 1) * SPANS).astype(np.intp)
        return np.maximum(1 + rises[CHANNELS, nearest], LEAST_SLOPE).astype(np.float32)

    def jacobian(self, colors: Colors, places: Places) -> Matrix:
        """(count, 3, TERMS): how `at` changes with each amount."""
        shaded, rows = self.shaded(colors, places), np.arange(len(colors))[:, None]
        result = np.zeros((len(colors), 3, TERMS), np.float32)
        first, weights = spline_at(shaded)
        for step, weight in enumerate(weights):
            result[rows, CHANNELS, first + step + KNOTS * CHANNELS] = weight
        for side, others in enumerate(OTHER_CHANNELS.T):
            result[:, CHANNELS, MIXES.start + 2 * CHANNELS + side] = shaded[:, others] - shaded
        terms = np.stack(shading.shading_terms(*places.T), 1)
        effect = self.slopes(shaded) * shading.response(colors)
        result[..., SHADING] = effect[..., None] * terms[:, None]
        return result


NO_GRADE = Grade(np.zeros(TERMS))


def stiffness(suppleness: float = 1, falloff: float = 1e-5, unevenness: float = 1e-5) -> Matrix:
    """(TERMS, TERMS): the inverse covariance of the amounts.

    `suppleness` scales how far a grade may stray from plain gains. The others are how far
    the shading's terms may, and by default allow none.
    """
    shared = np.full((3, 3), 1 / 3)
    separate = np.eye(3) - shared
    tilts, bends = (np.diff(np.eye(KNOTS), order, axis=0) for order in (1, 2))
    result = np.zeros((TERMS, TERMS))
    result[CURVES, CURVES] = (
        np.eye(3 * KNOTS) / ANY_MOVE**2
        + np.kron(shared / BEND**2 + separate / CHANNEL_BEND**2, bends.T @ bends) / suppleness**2
        + np.kron(separate / CHANNEL_TILT**2, tilts.T @ tilts)
    )
    result[MIXES, MIXES] = np.eye(6) / (suppleness * MIXING) ** 2
    strays = np.where(np.arange(shading.TERMS) < shading.RADIAL_TERMS, falloff, unevenness)
    result[SHADING, SHADING] = np.diag(strays**-2.0)
    return result + holding(0, suppleness * BLACK_MOVE)


def mixing_stiffness() -> Matrix:
    """For a grade that is one matrix and an offset, however strong, with nearly straight curves."""
    bends = np.diff(np.eye(KNOTS), 2, axis=0)
    result = stiffness()
    result[: SHADING.start, : SHADING.start] = np.eye(SHADING.start) / ANY_MOVE**2
    result[CURVES, CURVES] += np.kron(np.eye(3), bends.T @ bends) / CHANNEL_BEND**2
    return result


def holding(level: float, stray: float = PINNED) -> Matrix:
    """The stiffness that keeps this gray where it is."""
    rows = NO_GRADE.jacobian(np.full((1, 3), level, np.float32), np.zeros((1, 2), np.float32))[0]
    return rows.T.astype(np.float64) @ rows / stray**2


def clipped_areas(colors: Colors) -> tuple[bool, bool]:
    """Whether the image has blown areas, and whether it has crushed ones."""
    blown, crushed = (bool(end.mean() > MOST_WEIGHT) for end in clipped_ends(colors))
    return blown, crushed


def stiffness_at_ends(colors: Colors) -> Matrix:
    """Keeps an image's blown areas white, and its crushed ones black."""
    is_blown, is_crushed = clipped_areas(colors)
    return is_blown * HOLDING[1] + is_crushed * HOLDING[0]


HOLDING = {level: holding(level) for level in (0, 1)}  # For black, and for white.


def fit_of(grade: Grade, colors: Colors, max_slope: float) -> Fit:
    """With curves that rise, and no steeper on the image's `colors` than `max_slope`."""
    amounts = grade.amounts.copy()
    least, most = (LEAST_SLOPE - 1) / SPANS, (max_slope - 1) / SPANS
    is_blown, _ = clipped_areas(colors)
    for curve in amounts[CURVES].reshape(3, KNOTS):
        # From black up, so that a curve which is too steep leaves the image dark and not foggy.
        white = curve[-1]
        for knot in range(1, KNOTS):
            curve[knot] = np.clip(curve[knot], curve[knot - 1] + least, curve[knot - 1] + most)
        if is_blown:
            curve[-1] = white
            for knot in reversed(range(KNOTS - 1)):
                curve[knot] = np.clip(curve[knot], curve[knot + 1] - most, curve[knot + 1] - least)
    while slopes_at(Grade(amounts), colors[::8]).max() > max_slope + 1e-3:
        amounts[: SHADING.start] *= 0.95  # Mixing adds slope too, so all but the shading backs off.
    is_shaded = np.abs(amounts[SHADING]).max() > UNSEEN_SHADING
    if not is_shaded and np.abs(Grade(amounts)(colors) - colors).max() < UNSEEN:
        return Fit()
    its_shading = amounts[SHADING].astype(np.float32) if is_shaded else None
    return Fit(FittedMap(Grade(amounts), colors, shading=its_shading, lut_size=COARSE_LUT))

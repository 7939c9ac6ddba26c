"""Keeps the hue of colors that no link covers, such as the sky over a building.

A grade that closes its links exactly has undone a camera's settings, which hold for every color.
One that leaves gaps has met a change of light, and says nothing of other things.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from palette_bary.color.arrays import LEVELS, ColorMap, Colors, highest_channel, ramp
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.palette import LUMA
from palette_bary.color.slopes import slopes_at
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import Grade, Matrix
from palette_bary.fitting.overlaps.neighbors import ViewPair
from palette_bary.fitting.overlaps.spots import Spots, gap_sizes

# The typical gap that is left: up to the first, all colors follow, and from the second none do.
EXACT, LOOSE = 2.5 / LEVELS, 5 / LEVELS
COVERED = 0.99  # The share of the spots' colors that lie within the rim. The rest may be strays.
# In `tints_of`: the least spread of those colors, and how far past the rim the grade fades.
LEAST_SPREAD, FADE = 0.01, 0.13
BY_BRIGHTNESS = 0.2  # How much that counts there. With more, clouds would cross the rim in patches.
NEAR_BLACK = 0.02  # Added to a color before a root or a ratio is taken.


@dataclass(frozen=True, eq=False)
class Coverage:
    """An ellipsoid around some colors. So plain a shape leaves no holes for a sky to band in."""

    middle: Colors
    to_sphere: Matrix

    def beyond(self, colors: Colors) -> Colors:
        """From 0 inside to 1 well outside."""
        offsets = tints_of(colors) - self.middle
        radii = np.maximum(np.linalg.norm(offsets @ self.to_sphere, axis=-1), 1)
        return ramp(np.linalg.norm(offsets, axis=-1) * (1 - 1 / radii), 0, FADE)


@dataclass(frozen=True, eq=False)
class HueKeeper:
    """The grade within the coverage. Beyond it, by `doubt`, only the grade's brightness."""

    grade: ColorMap
    coverage: Coverage
    doubt: float

    def __call__(self, colors: Colors) -> Colors:
        graded, lifted = self.grade(colors), colors.clip(0) + NEAR_BLACK
        wanted = graded.clip(0) + NEAR_BLACK
        # A channel that was driven past white would be clipped, and the hue with it.
        room = np.maximum(highest_channel(wanted), 1 + NEAR_BLACK) / highest_channel(lifted)
        gain = np.minimum((wanted @ LUMA) / (lifted @ LUMA), room)
        kept = (colors + NEAR_BLACK) * gain[..., None] - NEAR_BLACK
        share = self.doubt * self.coverage.beyond(colors)[..., None]
        return (graded + share * (kept - graded)).astype(np.float32)


def tints_of(colors: Colors) -> Colors:
    """Coordinates in which a color's lighter and darker shades lie close to it."""
    roots = np.sqrt(colors.clip(0) + NEAR_BLACK)
    brightness = roots.mean(-1, keepdims=True)
    return roots / brightness + BY_BRIGHTNESS * brightness


def coverage_of(colors: Colors) -> Coverage:
    middle = tints_of(colors).mean(0)
    offsets = tints_of(colors) - middle
    covariance = offsets.T @ offsets / len(offsets) + LEAST_SPREAD**2 * np.eye(3)
    to_sphere = np.linalg.cholesky(np.linalg.inv(covariance))
    rim = max(1.0, np.quantile(np.linalg.norm(offsets @ to_sphere, axis=1), COVERED))
    return Coverage(middle, (to_sphere / rim).astype(np.float32))


def keeping_hues(
    fits: Sequence[Fit], links: Mapping[ViewPair, Spots], grades: Sequence[Grade], max_slope: float
) -> list[Fit]:
    """One scene's fits, each held back beyond what its image shares with the others."""
    colors: list[list[Colors]] = [[] for _ in fits]
    gaps: list[list[float]] = [[] for _ in fits]
    for (first, second), spots in links.items():
        gap = float(np.median(gap_sizes(spots, grades[first], grades[second])))
        for side, number in enumerate((first, second)):
            colors[number].append(spots.colors[side])
            gaps[number].append(gap)
    return [
        held_back(fit, np.vstack(shared), float(np.mean(its_gaps)), max_slope)
        for fit, shared, its_gaps in zip(fits, colors, gaps, strict=True)
    ]


def held_back(fit: Fit, shared: Colors, gap: float, max_slope: float) -> Fit:
    if gap <= EXACT or not isinstance(fitted := fit.color_map, FittedMap):
        return fit
    keeper = HueKeeper(fitted.function, coverage_of(shared), float(ramp(gap, EXACT, LOOSE)))
    while slopes_at(keeper, fitted.colors[::8]).max() > max_slope + 1e-3:
        if keeper.doubt < 0.1:
            return fit
        keeper = replace(keeper, doubt=0.8 * keeper.doubt)  # The fade adds slope of its own.
    return replace(fit, color_map=replace(fitted, function=keeper))

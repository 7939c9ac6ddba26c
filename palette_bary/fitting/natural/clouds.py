"""Takes the difference in amounts out of some clouds, in the way that their likeness calls for.

| The images show                | Each cloud becomes                                       |
|--------------------------------|----------------------------------------------------------|
| the same things, equally much  | itself: then the amounts are the best guide to the grade |
| the same things, unequally     | all the set's colors, as this image would show them      |
| different things               | its own colors, all about equally often                  |

Between those cases, each cloud is a mix of the three.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, smoothstep
from palette_bary.color.palette import LUMA, POINTS, is_gray
from palette_bary.color.sampling import reweighted
from palette_bary.fitting.natural import alignment, histograms
from palette_bary.fitting.natural.alignment import Grade
from palette_bary.fitting.natural.histograms import MIDDLE, Grid, Places
from palette_bary.fitting.natural.shoulders import with_shoulders

# Unrelated photos mostly have a likeness below the first, and those of one shoot above the second.
UNLIKE, ALIKE = 0.3, 0.4
# The amounts are trusted where going by them keeps this share of the likeness.
AMOUNTS_MISLEAD, AMOUNTS_HOLD = 0.7, 0.85
# In cells filled. Monochrome images are one ridge that meets whatever the amounts, and so tells
# nothing about them.
A_LINE, A_VOLUME = 150, 300
# The powers of a color's density that are divided out.
FOR_UNLIKE_IMAGES, FOR_LIKE_IMAGES = 0.9, 0.5
DENSITY_CELL, DENSITY_RADIUS, RARE = 8 / LEVELS, 1.5, 2e-5
UNLIKE_SLOPE = 1.8
CLIP_WIDTH = 3 / LEVELS


class Comparable(NamedTuple):
    """Clouds for the solver, and the most that it should stretch them."""

    clouds: list[Colors]
    max_slope: float


class Kinship(NamedTuple):
    """How far the clouds show the same things, and in the same amounts, from 0 to 1."""

    alike: float
    same_amounts: float
    grades: list[Grade]


def comparable(clouds: Sequence[Colors], max_slope: float) -> Comparable:
    grid = Grid.around(clouds)
    alike, same_amounts, grades = kinship_of(clouds, grid)
    as_they_are = round(POINTS * alike * same_amounts)
    completed = round(POINTS * alike) - as_they_are
    evened = POINTS - as_they_are - completed

    parts = [
        [evened_out(cloud, 0, as_they_are), evened_out(cloud, FOR_UNLIKE_IMAGES, evened)]
        for cloud in clouds
    ]
    if completed:
        bent = with_shoulders([partial(grade.on_colors, grid) for grade in grades], clouds)
        aligned = np.vstack([grade(cloud[::2]) for grade, cloud in zip(bent, clouds, strict=True)])
        shared = evened_out(aligned, FOR_LIKE_IMAGES, completed)
        for own, cloud, grade in zip(parts, clouds, bent, strict=True):
            colors = grade.undone(shared)
            own.append((colors @ LUMA)[:, None].repeat(3, 1) if is_gray(cloud) else colors)
    # Stretching one subject into another's colors should stop well short of the user's limit.
    gentle = min(max_slope, UNLIKE_SLOPE)
    return Comparable([np.vstack(own) for own in parts], gentle * (max_slope / gentle) ** alike)


def kinship_of(clouds: Sequence[Colors], grid: Grid) -> Kinship:
    # Without this, the steps between 8-bit values would be ridges that all images share.
    jitter = np.random.default_rng(0).uniform(-0.5, 0.5, (POINTS // 2, 3)) / LEVELS
    few = [cloud[::2] + jitter.astype(np.float32) for cloud in clouds]
    known = [is_unclipped(cloud) for cloud in few]
    places = [grid.places(cloud) for cloud in few]

    def likeness_of(moved: Sequence[Places]) -> float:
        return histograms.likeness([own[keep] for own, keep in zip(moved, known, strict=True)])

    # A small grade is found most surely from none, and a large one from the clouds' extents.
    fewer = [own[::2] for own in places]
    outlines = [grid.places(evened_out(cloud, FOR_UNLIKE_IMAGES, POINTS // 8)) for cloud in few]
    guesses = [
        alignment.by_ridges(fewer, [alignment.NO_GRADE] * len(clouds), radii=(2.0, 1.2)),
        alignment.by_ridges(fewer, alignment.by_extent(outlines), radii=(3.0, 2.0, 1.2)),
    ]
    scores = [
        likeness_of([grade(own) for grade, own in zip(guess, places, strict=True)])
        for guess in guesses
    ]
    by_ridges = max(scores)
    grades = alignment.by_ridges(places, guesses[scores.index(by_ridges)], radii=(0.8,))
    by_amounts = likeness_of([grid.places(cloud) for cloud in alignment.by_quantiles(few)])

    holds = ramp(by_amounts / max(by_ridges, UNLIKE), AMOUNTS_MISLEAD, AMOUNTS_HOLD)
    filled = min(len(np.unique(histograms.cells_of(own))) for own in places)
    same_amounts = holds * ramp(by_amounts, UNLIKE, ALIKE) * ramp(filled, A_LINE, A_VOLUME)
    return Kinship(ramp(max(by_ridges, by_amounts), UNLIKE, ALIKE), same_amounts, grades)


def ramp(value: float, low: float, high: float) -> float:
    return float(smoothstep(np.array((value - low) / (high - low), np.float32)))


def evened_out(colors: Colors, power: float, count: int) -> Colors:
    """`count` of the colors, each drawn less often the more there is of it."""
    if not count:
        return colors[:0]
    places = (colors - np.float32(0.5)) / np.float32(DENSITY_CELL) + MIDDLE
    density = histograms.blurred(histograms.shares_in(places), DENSITY_RADIUS)
    return reweighted(colors, (density[histograms.cells_of(places)] + RARE) ** -power, count)


def is_unclipped(colors: Colors) -> NDArray[np.bool_]:
    """Clipping piles colors up on the cube's faces, which would pass for a ridge in common."""
    is_inside = np.minimum(np.abs(colors), np.abs(colors - 1)).min(1) > CLIP_WIDTH
    return is_inside if is_inside.mean() > 0.1 else np.ones_like(is_inside)

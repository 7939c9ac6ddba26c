"""Tells what some images have in common, which decides what may be changed in them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, ColorMap, Colors, ramp
from palette_bary.color.clipping import is_unclipped
from palette_bary.color.palette import POINTS, Palette
from palette_bary.fitting.found import Found
from palette_bary.fitting.natural import alignment, histograms
from palette_bary.fitting.natural.alignment import ANY_GRADE, UNMOVED, GridGrade
from palette_bary.fitting.natural.backdrop import Light, lights_on_backdrop
from palette_bary.fitting.natural.histograms import Grid, GridPlaces, evened_out

# Unrelated photos mostly have a likeness below the first, and those of one shoot above the second.
UNLIKE, ALIKE = 0.32, 0.42
# From the first no better registration is looked for, and from the second it is trusted with skin.
SURELY_ALIKE, BEYOND_DOUBT = 0.5, 0.65
# The amounts are trusted where going by them keeps this share of the likeness.
AMOUNTS_MISLEAD, AMOUNTS_HOLD = 0.7, 0.85
# In cells filled. Monochrome images are one ridge that meets whatever the amounts, and so tells
# nothing about them.
A_LINE, A_VOLUME = 150, 300
LIGHT_SUFFICES = 0.95  # A change of light alone is preferred if it has this share of the likeness.
# A free grade can squeeze any colorful photo onto a dull one. So where a change of light gives less
# likeness than these, that of the free grade is discounted by so much.
SOME_BY_LIGHT, NONE_BY_LIGHT, FAR_FETCHED = 0.22, 0.14, 0.14
SAME_LAYOUT = 0.9  # The correlation from which two layouts are of one picture.
WITHIN_REACH = 2.0  # In cells. A grade this small would have been found from none.
CLIP_WIDTH = 3  # In levels, on either side of a face of the RGB cube.
OUTLINE_EVENNESS = 0.9  # The power of density that is divided out to see how far a cloud reaches.
# Without this, the steps between 8-bit values would be ridges that all images share.
JITTER = (np.random.default_rng(0).uniform(-0.5, 0.5, (POINTS // 2, 3)) / LEVELS).astype(np.float32)


class Finding(NamedTuple):
    """What some images have in common.

    Attributes:
        shares: How far each answer holds. They sum to 1, and mostly there is only one.
        grades: If they show the same things: each image's way to their common colors.
        lights: If they share a plain backdrop: each image's light.
        likeness: How well their histograms' ridges meet, from 0 to 1.
        meet_by_light: Whether much of them meets under a change of light, as one backdrop would.
    """

    shares: dict[Found, float]
    grades: Sequence[ColorMap] = ()
    lights: Sequence[Light] = ()
    likeness: float = 1.0
    meet_by_light: bool = True

    @property
    def doubt(self) -> float:
        """How far the maps are guesses. Where few ridges meet, an arm can pass for a branch."""
        unlike = self.shares.get(Found.DIFFERENT_THINGS, 0.0)
        alike = self.shares.get(Found.SAME_THINGS, 0.0)
        return unlike + alike * float(ramp(self.likeness, BEYOND_DOUBT, SURELY_ALIKE))

    @property
    def main(self) -> Found:
        return max(self.shares, key=self.shares.__getitem__)


class Ridges(NamedTuple):
    """How well some clouds' ridges meet under these grades, and how far their amounts agree."""

    likeness: float
    same_amounts: float
    grades: Sequence[ColorMap] = ()
    likeness_by_light: float = 0.0


def find(images: Sequence[Palette], of_the_set: Found | None) -> Finding:
    """What holds for a large set as a whole narrows the search, so its images are treated alike."""
    if of_the_set is Found.DIFFERENT_THINGS:
        return Finding({of_the_set: 1.0})
    lights = lights_on_backdrop([image.in_full.colors for image in images])
    if of_the_set is Found.BACKDROP:
        return Finding({of_the_set: 1.0}, lights=lights or [None] * len(images))
    if are_one_picture(images):
        return Finding({Found.SAME_PICTURE: 1.0}, lights=lights)

    # That a few of a large set have the same amounts says little about the rest.
    ridges = compare_ridges([image.colors for image in images], amounts_may_hold=not of_the_set)
    alike = float(ramp(ridges.likeness, UNLIKE, ALIKE))
    shares = {
        Found.SAME_PICTURE: alike * ridges.same_amounts,
        Found.SAME_THINGS: alike * (1 - ridges.same_amounts),
        Found.BACKDROP if lights else Found.DIFFERENT_THINGS: 1 - alike,
    }
    shares = {found: share for found, share in shares.items() if share}
    return Finding(
        shares, ridges.grades, lights, ridges.likeness, ridges.likeness_by_light > UNLIKE
    )


def are_one_picture(images: Sequence[Palette]) -> bool:
    layouts = [image.layout for image in images if image.layout is not None]
    return len(layouts) == len(images) and np.inner(layouts, layouts).min() > SAME_LAYOUT


def compare_ridges(clouds: Sequence[Colors], amounts_may_hold: bool) -> Ridges:
    grid = Grid.around(clouds)
    few = [cloud[::2] + JITTER for cloud in clouds]
    known = [is_off_faces(cloud) for cloud in few]
    places = [grid.places(cloud) for cloud in few]

    def likeness_of(moved: Sequence[GridPlaces]) -> float:
        return histograms.likeness([cloud[keep] for cloud, keep in zip(moved, known, strict=True)])

    def registered(
        start: Sequence[GridGrade], radii: Sequence[float], basis: NDArray[np.float32] = ANY_GRADE
    ) -> tuple[float, list[GridGrade]]:
        guess = alignment.by_ridges([cloud[::2] for cloud in places], start, radii, basis)
        return likeness_of(
            [grade(cloud) for grade, cloud in zip(guess, places, strict=True)]
        ), guess

    # A small grade is found most surely from none, and a large one from the clouds' extents.
    # The radii are blurs in cells, from coarse to fine.
    unchanged = [UNMOVED] * len(clouds)
    likeness, guess = registered(unchanged, radii=(2.0, 1.2))
    if likeness < SURELY_ALIKE:
        outlines = [
            grid.places(evened_out(cloud[::2], OUTLINE_EVENNESS, POINTS // 8)) for cloud in few
        ]
        start = alignment.by_extent(outlines)
        if max(np.abs(grade.amounts).max() for grade in start) > WITHIN_REACH:
            second = registered(start, radii=(3.0, 2.0, 1.2))
            if second[0] > likeness:
                likeness, guess = second
    if likeness <= UNLIKE:
        return Ridges(likeness, same_amounts=0.0)

    # A freer grade also pulls together whatever the images don't have in common.
    gains = alignment.gains_on(grid)
    by_light, light = registered(unchanged, (2.0, 1.2), gains)
    start, basis = (light, gains) if by_light > LIGHT_SUFFICES * likeness else (guess, ANY_GRADE)
    grades = alignment.by_ridges(places, start, (0.8,), basis)

    same_amounts = 0.0
    if amounts_may_hold:
        by_amounts = likeness_of([grid.places(cloud) for cloud in alignment.by_quantiles(few)])
        filled = min(np.count_nonzero(histograms.shares_in(cloud)) for cloud in places)
        same_amounts = float(
            ramp(by_amounts / likeness, AMOUNTS_MISLEAD, AMOUNTS_HOLD)
            * ramp(by_amounts, ALIKE, SURELY_ALIKE)
            * ramp(filled, A_LINE, A_VOLUME)
        )
    likeness -= FAR_FETCHED * float(ramp(by_light, SOME_BY_LIGHT, NONE_BY_LIGHT))
    return Ridges(
        likeness, same_amounts, [partial(grade.on_colors, grid) for grade in grades], by_light
    )


def is_off_faces(colors: Colors) -> NDArray[np.bool_]:
    """Clipping piles colors up on the cube's faces, which would pass for a ridge in common."""
    red, green, blue = is_unclipped(colors, CLIP_WIDTH, LEVELS - CLIP_WIDTH, CLIP_WIDTH).T
    is_off = red & green & blue
    return is_off if is_off.mean() > 0.1 else np.ones_like(is_off)  # Or too few would be left.

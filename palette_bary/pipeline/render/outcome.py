"""What the render stage sends back about one image, and how it is measured."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from palette_bary.color.agreement import Signature, distance, signature
from palette_bary.color.arrays import LEVELS, Colors, Pixels
from palette_bary.color.look import free_share
from palette_bary.color.palette import Palette, fewer, swatches
from palette_bary.color.scales import Scale
from palette_bary.color.spaces import ColorSpace
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring
from palette_bary.files.images.weighting import WeightedPicture
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.found import Found
from palette_bary.fitting.settings import SMALL_IMAGE
from palette_bary.pipeline.render.thumbnails import Row
from palette_bary.pipeline.sample import pixels

MEASURED_COLORS = 1 << 13
LARGE_WHITE_AREA = 0.1
VISIBLE_TINT = 16 / LEVELS


class Shift(NamedTuple):
    """The same few colors before and after, with white at 1."""

    old: Colors
    new: Colors


class Change(NamedTuple):
    """A group's palette before and after, and its target."""

    before: Signature
    after: Signature
    target: Signature | None


@dataclass(frozen=True)
class Outcome:
    """What became of one image.

    Attributes:
        moved: The RMS change of its colors, in levels.
        means: Its mean color before and after, (2, 3).
        gap: How far its palette ends from the target, in levels.
        found: In natural mode, what it has in common with the others.
        row: Its part of the preview.
        array: Its new pixels, for a job on arrays.
    """

    number: int
    error: str | None = None
    notes: tuple[str, ...] = ()
    converged: bool | None = None
    moved: float = 0.0
    swatches: tuple[str, ...] = ()
    new_swatches: tuple[str, ...] = ()
    means: Colors | None = None
    tints_white: bool = False
    change: Change | None = None
    gap: float = 0.0
    found: Found | None = None
    row: Row | None = None
    array: Pixels | None = None


def few_colors(picture: Picture | None, scale: Scale) -> Palette | None:
    """Enough to measure an image that has no palette of its own."""
    weighted = picture and WeightedPicture(picture, full_scale=scale.read)
    if weighted and (share := pixels.draw_colors(weighted, MEASURED_COLORS, seed=0)):
        return Palette(share.colors)
    return None


def count_for(palette: Palette) -> int:
    """How many of its colors to measure on. For a small image, that is a good part of the work."""
    return MEASURED_COLORS // 2 if palette.pixels < SMALL_IMAGE else MEASURED_COLORS


@lru_cache(2)
def signature_of(target: Palette) -> Signature:
    return signature(fewer(target.colors, MEASURED_COLORS))


def shift_of(palette: Palette | None, how: Recoloring | None, space: ColorSpace) -> Shift | None:
    if not palette:
        return None
    old = new = fewer(palette.colors, count_for(palette))
    if how:
        old_scale, new_scale = how.full_scales
        stored = how.lut(space.from_working(old) * old_scale).clip(0, 1)
        new = space.to_working(stored / new_scale)
    return Shift(old, new)


def outcome_of(number: int, shift: Shift | None, group_shift: Shift | None, fit: Fit) -> Outcome:
    """`group_shift` is given for the one image that speaks for its group's palette."""
    outcome = Outcome(number, converged=fit.converged)
    if group_shift:
        before, after = map(signature, group_shift)
        target = signature_of(fit.target) if fit.target else None
        gap = 0.0 if target is None else distance(after, target)
        outcome = replace(outcome, change=Change(before, after, target), gap=gap)
    if not shift:
        return outcome
    moves = np.square(shift.new - shift.old).sum(1)
    white = free_share(shift.old, ["white"]) == 0
    tints_white = white.mean() > LARGE_WHITE_AREA and np.median(moves[white]) > VISIBLE_TINT**2
    return replace(
        outcome,
        moved=round(float(np.sqrt(moves.mean())) * LEVELS, 2),
        swatches=swatches(shift.old),
        new_swatches=swatches(shift.new),
        means=np.stack([shift.old.mean(0), shift.new.mean(0)]),
        found=fit.found,
        tints_white=bool(tints_white),
    )

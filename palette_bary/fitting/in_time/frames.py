"""Registers each frame to the one before it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.palette import LUMA, is_gray
from palette_bary.fitting.in_time.cells import IDENTITY, Cells
from palette_bary.fitting.in_time.relighting import (
    Relighting,
    compare,
    relighting_between,
)
from palette_bary.fitting.in_time.texture import match_textures
from palette_bary.fitting.overlaps import links
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.overlaps.views import View

SAME_LAYOUT, SAME_TEXTURE = 0.5, 0.5  # The shares of each that a shot keeps from frame to frame.
TINTED = 4 / LEVELS  # A frame with less color than this anywhere may be gray film with noise.


class Step(NamedTuple):
    """From the usable frame before to this one.

    Attributes:
        motion: Takes places in that frame to this one's.
        onward, back: The change of light, in each direction.
        layout: The share of the layout that is the same.
        texture: The share of the tiles with detail in which that is the same. None if too few.
        rise: The change in what `light_in` gives for the things that stayed.
        has_stayed: For each tile of that frame, whether it shows the same thing in this one.
    """

    motion: Matrix
    onward: Relighting
    back: Relighting
    layout: float
    texture: float | None
    rise: NDArray[np.float64]
    has_stayed: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Frame:
    """What the fit needs of one.

    Attributes:
        colors: A sample of all its colors.
        step: None at a cut.
        since: The number of the frame that the step is from.
        pins: The tones of single pixels from all over it, as displayed, in 8-bit levels.
        is_relit: Whether the light changes here for good.
        weight: How much it counts for its neighbors. That of an odd frame is 0.
    """

    number: int
    cells: Cells
    colors: Colors
    step: Step | None
    since: int | None = None
    pins: NDArray[np.uint8] = field(default_factory=lambda: np.zeros((0, 0), np.uint8))
    is_relit: bool = False
    weight: float = 1.0

    @property
    def motion(self) -> Matrix | None:
        """That of its step, or None if the two frames plainly show different things."""
        step = self.step
        is_alike = step and (step.layout >= SAME_LAYOUT or (step.texture or 0) >= SAME_TEXTURE)
        return step.motion if step and is_alike else None


def register(number: int, before: View | None, view: View) -> Frame:
    """`before` is the usable frame before it, unless a shot is known to start."""
    cells, step = Cells.of(view), None
    if before and not loses_color(before, view) and not loses_color(view, before):
        earlier = Cells.of(before)
        step = step_between(earlier, cells, motion_between(before, view, earlier, cells))
    return Frame(number, cells, view.colors, step)


def loses_color(first: View, second: View) -> bool:
    return is_gray(second.colors) and bool(np.ptp(first.colors, axis=1).max() > TINTED)


def motion_between(before: View, view: View, earlier: Cells, cells: Cells) -> Matrix:
    """The camera either moved with the features, or stood still while something else did."""
    matches = links.matches_between(before, view)
    if not matches or (motion := links.flat_motion(matches)[0]) is None:
        return IDENTITY
    # By the textures, since colors would agree best if crawling bands were followed.
    still, moved = (
        match_textures(earlier, cells.seen_from(earlier, way)) for way in (IDENTITY, motion)
    )
    return motion if moved.is_better_than(still) else IDENTITY


def step_between(earlier: Cells, cells: Cells, motion: Matrix) -> Step | None:
    later = cells.seen_from(earlier, motion)
    if not (comparison := compare(earlier, later)):
        return None
    is_shared = earlier.is_known & later.is_known
    old, new = earlier.colors[is_shared], later.colors[is_shared]
    trust = comparison.trust_in(old, comparison.relighting(old), new)
    tiles = match_textures(earlier, later)
    return Step(
        motion,
        comparison.relighting,
        relighting_between(new[::7], old[::7]),
        comparison.explained,
        tiles.share_alike,
        light_in(new, trust) - light_in(old, trust),
        tiles.has_stayed,
    )


def light_in(colors: Colors, weights: NDArray[np.float32]) -> NDArray[np.float64]:
    """The logarithms of the mean of each channel, and of the spread of the tones."""
    weights, tones = weights / (weights.sum() + 1e-6), colors @ LUMA
    spread = np.sqrt(weights @ np.square(tones - weights @ tones))
    return np.log(np.maximum([*(weights @ colors), spread], 0) + 1 / LEVELS, dtype=np.float64)

"""Bends grades near white and black, where the images' ridges say nothing.

Left straight, a grade that darkens turns a blown sky gray, and one that brightens blows a sky that
had detail.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import ColorMap, Colors, highest_channel
from palette_bary.color.clipping import clipped_ends

END_SHARE = 0.005
# How far a bend reaches into the tones, as a multiple of its height. The first may flatten them to
# a third, and the second steepen them by a little more than their own slope.
REACH_TO_FLATTEN, REACH_TO_STEEPEN, LEAST_REACH = 3.0, 1.5, 0.1
ENDS = ((1, 1), (-1, 0))  # For white and then black: which way is outward, and the value.


def fading(depth: Colors, reach: Colors | float) -> Colors:
    """1 at the end, falling smoothly to 0 at `reach` inside it."""
    return np.square((1 - depth / reach).clip(0, 1))


def within_gamut(old: Colors, new: Colors) -> Colors:
    """Give up some of the move of a color that has a channel about to clip, and keep its hue."""
    for outward, limit in ENDS:
        before, after = (highest_channel(outward * colors)[:, None] for colors in (old, new))
        move = np.maximum(after - before, 1e-6)
        new = new - outward * move * fading(outward * limit - before, REACH_TO_FLATTEN * move)
    return new


class Shoulder(NamedTuple):
    """Moves an image's clipped white or black, `end`, and less and less of the tones inside it."""

    end: Colors
    outward: int
    move: Colors

    def moves_at(self, colors: Colors) -> Colors:
        reach = max(LEAST_REACH, REACH_TO_STEEPEN * abs(float(self.move.mean())))
        depth = self.outward * (self.end - colors) @ np.full((3, 1), 1 / 3, np.float32)
        return fading(depth, reach) * self.move


@dataclass(frozen=True)
class BentGrade:
    grade: ColorMap
    shoulders: tuple[Shoulder, ...] = ()

    def __call__(self, colors: Colors) -> Colors:
        result = within_gamut(colors, self.grade(colors))
        for shoulder in self.shoulders:
            result += shoulder.moves_at(colors)
        return result

    def undone(self, colors: Colors) -> Colors:
        guess = colors
        for _ in range(14):
            guess = guess + np.float32(0.6) * (colors - self(guess))
        return guess


def with_shoulders(grades: Sequence[ColorMap], clouds: Sequence[Colors]) -> list[BentGrade]:
    """A clipped end goes to the set's furthest tone, and no color goes past white or black."""
    bent = [BentGrade(grade) for grade in grades]
    for side, (outward, limit) in enumerate(ENDS):
        ends = np.stack([end_of(cloud, outward) for cloud in clouds])
        landings = np.vstack([grade(end[None]) for grade, end in zip(bent, ends, strict=True)])
        furthest = (outward * landings.mean(1)).max()
        for number in np.flatnonzero(clipped_ends(ends)[side] > 0.5):
            end, landing = ends[number], landings[number]
            # As far out as the furthest tone, and as neutral as it was.
            goal = end + outward * min(
                furthest - outward * end.mean(), outward * (limit - end.mean())
            )
            shoulder = Shoulder(end, outward, goal - landing)
            bent[number] = replace(bent[number], shoulders=(*bent[number].shoulders, shoulder))
    return bent


def end_of(cloud: Colors, outward: int) -> Colors:
    """The mean of its lightest colors, or with -1 of its darkest."""
    count = max(1, int(END_SHARE * len(cloud)))
    return cloud[np.argpartition(-outward * cloud.sum(1), count)[:count]].mean(0)

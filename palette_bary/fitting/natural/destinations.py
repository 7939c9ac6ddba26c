"""Where a sample of an image's colors should go: as drafted, but with skin and the ends kept."""

from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS, ColorMap, Colors, blend, soft_limit
from palette_bary.color.lut import grid
from palette_bary.color.palette import Palette, fewer
from palette_bary.fitting.natural import ends
from palette_bary.fitting.natural.histograms import evened_out
from palette_bary.fitting.natural.restraint import Doubts, restrained
from palette_bary.transport.pairs import Pairs

COLORS = 1 << 13  # How many of an image's are looked at.
EVENNESS = 0.6  # The power of density that is divided out, so that a small face has its say.
CUBE = grid(5).reshape(-1, 3)  # With these, the map is sound for the colors of other shots too.
# What counts beside the image's own colors, whose masses sum to 1.
CUBE_MASS, END_MASS, GROUND_MASS = 0.02, 0.003, 0.3
SKIN_EMPHASIS = 6.0  # How many times more a color counts if it is held as skin.
FAINT_SPREAD = 2 / LEVELS  # Beyond this spread of colors, the move allowed grows with its square.


class Limits(NamedTuple):
    """What is kept of an image, whatever its draft does.

    Attributes:
        keeps_grounds: Whether black and white grounds stay where they are.
        overshoot: How far the target's colors reach beyond sRGB.
    """

    doubts: Doubts
    keeps_grounds: bool
    overshoot: float


def destinations_for(image: Palette, draft: ColorMap, limits: Limits, count: int) -> Pairs:
    """`count` colors: its black and its white, the RGB cube, and then its own."""
    whole = fewer(image.in_full.colors, COLORS)
    grounds = [ends.ground_at(end, whole) for end in (ends.BLACK, ends.WHITE)]
    sampled = slice(len(grounds) + len(CUBE), count)
    sample = evened_out(fewer(image.colors, COLORS), EVENNESS, count - sampled.start)
    old = np.vstack([*(ground.color for ground in grounds), CUBE, sample])
    masses = np.repeat(
        np.array([END_MASS, CUBE_MASS / len(CUBE), 1 / len(sample)], np.float32),
        [len(grounds), len(CUBE), len(sample)],
    )

    new = draft(old)
    new = blend(old, new, share_for_contrast(whole, (new - old)[sampled]))
    if any(limits.doubts):
        new, held = restrained(old, new, sampled, limits.doubts)
        masses[sampled] *= 1 + SKIN_EMPHASIS * held[sampled]
    for place, ground in enumerate(grounds if limits.keeps_grounds else ()):
        new = ends.with_ground_held(old, new, ground, landing=new[place])
        masses[place] += GROUND_MASS * ground.strength
    return Pairs(old, ends.rolled_off(old, new, max(limits.doubts), limits.overshoot), masses)


def share_for_contrast(colors: Colors, moves: Colors) -> float:
    """How much of its move a picture gets. A faint one gets little, as a blank one gets none."""
    spread = float(colors.var(0).sum() ** 0.5)
    allowed = spread * (2 + spread / FAINT_SPREAD) + 1e-6
    wanted = float(np.square(moves).sum(1).mean() ** 0.5) + 1e-6
    return float(soft_limit(wanted, allowed)) / wanted

"""Whether a change of light explains two views of a subject, or the thing has another color."""

import numpy as np

from palette_bary.color.arrays import Colors, highest_channel
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.subject.light import (
    AXES,
    LightGap,
    likeliest_light,
    saturation_of,
)

# On each of the light's axes: 2.5 stops, from a bulb to daylight, and a fluorescent tube's green.
LARGEST_GAP = np.array([0.8, 0.5, 0.3])
# Two patches clash if both have a hue and those are far apart, or if one is vivid and one gray.
HAS_HUE, OTHER_HUE = 0.25, np.radians(20)
GRAY, VIVID = 0.15, 0.45  # These and HAS_HUE are saturations.
TOO_DARK = 0.1  # Under this in the highest channel, a color can't be told.
MOST_CLASHING = 0.3  # The share of patches that may, for having been matched across an edge.
HUE_CIRCLE = np.exp(2j * np.pi * np.arange(3) / 3)


def is_one_light(colors: Colors, gap: LightGap) -> bool:
    """`colors` is (2, count, 3)."""
    light = likeliest_light(gap)
    is_possible = (np.abs(np.linalg.solve(AXES, light)) < LARGEST_GAP).all()
    return bool(is_possible) and clashing_share(colors, light) <= MOST_CLASHING


def clashing_share(colors: Colors, light: Matrix) -> float:
    """Once both images are brought to the light halfway between theirs."""
    is_clear = highest_channel(colors).min(0) > TOO_DARK
    met = colors[:, is_clear] * np.exp([light / 2, -light / 2])[:, None]
    duller, stronger = np.sort(saturation_of(met), 0)
    first_hues, second_hues = met @ HUE_CIRCLE
    turns = np.abs(np.angle(first_hues * second_hues.conj()))
    clashes = ((duller > HAS_HUE) & (turns > OTHER_HUE)) | ((duller < GRAY) & (stronger > VIVID))
    return float(clashes.sum() / max(len(clashes), 1))

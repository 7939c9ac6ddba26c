"""Whether a change of light explains two views of a subject, or the thing has another color."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors, highest_channel
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.subject.light import (
    AXES,
    LightGap,
    likeliest_light,
    saturation_of,
)
from palette_bary.fitting.subject.logs import logs_of

# On each of the light's axes: 2.5 stops, from a bulb to daylight, and a fluorescent tube's green.
LARGEST_GAP = np.array([0.8, 0.5, 0.3])
# Two patches clash if both have a hue and those are far apart, or if one is vivid and one gray.
HAS_HUE, OTHER_HUE = 0.25, np.radians(20)
GRAY, VIVID = 0.15, 0.45  # These and HAS_HUE are saturations.
TOO_DARK = 0.1  # Under this in the highest channel, a color can't be told.
MOST_CLASHING = 0.3  # The share of patches that may, for having been matched across an edge.
# Parts are compared if this share is vivid, and so many patches are not.
LEAST_VIVID, FEWEST_PALE = 0.5, 6
OTHER_DYE = 0.6  # The difference between their gaps that shading and contrast don't reach.
WEAKEST = 0.25  # There, a channel is read as no less than this share of the highest.
HUE_CIRCLE = np.exp(2j * np.pi * np.arange(3) / 3)


def is_one_light(colors: Colors, asked: LightGap, allowed: LightGap) -> bool:
    """`colors` is (2, count, 3). The subject `asked` for one gap, and its places `allowed` another.

    Some light turns any one color into a nearby one, so it is the second that must explain them.
    """
    clear = colors[:, is_clear(colors)]
    if not is_possible(likeliest_light(asked)) or not clear.size:
        return False
    met = halfway(clear, likeliest_light(allowed))
    return bool(clashes(met).mean() <= MOST_CLASHING) and parts_agree(clear)


def is_possible(light: Matrix) -> bool:
    return bool((np.abs(np.linalg.solve(AXES, light)) < LARGEST_GAP).all())


def is_clear(colors: Colors) -> NDArray[np.bool_]:
    return highest_channel(colors).min(0) > TOO_DARK


def halfway(colors: Colors, light: Matrix) -> Colors:
    """Both images' colors, in the light between theirs."""
    return colors * np.exp([light / 2, -light / 2])[:, None]


def clashes(colors: Colors) -> NDArray[np.bool_]:
    duller, stronger = np.sort(saturation_of(colors), 0)
    first_hues, second_hues = colors @ HUE_CIRCLE
    turns = np.abs(np.angle(first_hues * second_hues.conj()))
    return ((duller > HAS_HUE) & (turns > OTHER_HUE)) | ((duller < GRAY) & (stronger > VIVID))


def parts_agree(colors: Colors) -> bool:
    """A light changes the pale parts as it does the vivid ones. Another dye doesn't."""
    is_vivid = saturation_of(colors).max(0) > VIVID
    if is_vivid.mean() < LEAST_VIVID or (~is_vivid).sum() < FEWEST_PALE:
        return True
    logs = logs_of(np.maximum(colors, WEAKEST * highest_channel(colors)[..., None]))
    gaps, paleness = logs[1] - logs[0], logs.min(axis=(0, 2))
    is_pale = ~is_vivid & (paleness >= np.median(paleness[~is_vivid]))
    pale_gap = np.median(gaps[is_pale], 0)
    difference = pale_gap - np.median(gaps[is_vivid], 0)
    is_near = max(abs(difference.mean()), np.ptp(difference)) < OTHER_DYE
    return bool(is_near and clashes(halfway(colors, pale_gap)).mean() <= MOST_CLASHING)

"""Keeps skin looking like skin. It goes by color alone, so wood, sand and fur are kept too.

People differ in tone far more than in tint: in neutral light, all skin lies in one wedge of hues
and chromas. A color near that wedge may move toward it or within it, but not away.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palette_bary.color.arrays import ramp
from palette_bary.color.lab import Lab, Tints, Tones

Bounds = tuple[ArrayLike, ArrayLike]

# The healthy wedge, in CIELAB. Chromas shrink in the dark, below this tone.
HUE, HUE_RANGE = np.complex64(np.exp(1j * np.radians(50))), float(np.radians(9))
CHROMAS, FULL_CHROMA_TONE = (15.0, 30.0), 40
# What may be skin is wider: there is sunburn, make-up, dull light and lamplight.
LIKELY_HUE_RANGE, LIKELY_CHROMAS = float(np.radians(20)), (11.0, 45.0)
HELD, FREE = 3.0, 12.0  # The distances from that at which the hold is full, and gone.
DARKEST, LIGHTEST = (2, 12), (98, 88)  # The tones over which it fades in from each end.
KEPT_CHROMA = 0.75  # With less than this share of its chroma, skin looks ashen.
TURN = float(np.radians(8))  # Within the wedge. Further, rosy and sallow would end as one waxy hue.


def chroma_scale(tone: Tones) -> NDArray[np.float32]:
    """The same surface has less chroma in less light: in proportion to L* + 16."""
    return ((tone + 16) / (FULL_CHROMA_TONE + 16)).clip(0.25, 1)


def nearest_in_wedge(tint: Tints, hues: Bounds, chromas: Bounds) -> Tints:
    """`hues` are angles from skin's own."""
    direction = HUE * np.exp(1j * np.clip(np.angle(tint / HUE), *hues))
    return direction * np.clip((tint / direction).real, *chromas)


def skin_share(colors: Lab) -> NDArray[np.float32]:
    """1 for a color that may well be skin, falling smoothly to 0."""
    tint = colors.tint / chroma_scale(colors.tone)
    nearest = nearest_in_wedge(tint, (-LIKELY_HUE_RANGE, LIKELY_HUE_RANGE), LIKELY_CHROMAS)
    has_the_tint = ramp(np.abs(tint - nearest), FREE, HELD)
    return has_the_tint * ramp(colors.tone, *DARKEST) * ramp(colors.tone, *LIGHTEST)


def healthy_tint(old: Lab, new: Lab) -> Tints:
    """A tint near the new one, in the healthy wedge once that is widened to hold the old one."""
    hue, chroma = np.angle(old.tint / HUE), np.abs(old.tint)
    least, most = (limit * chroma_scale(new.tone) for limit in CHROMAS)
    least = np.minimum(chroma, np.maximum(least, KEPT_CHROMA * np.minimum(chroma, most)))
    # More chroma would only bring out a hue that is off.
    most = np.maximum(chroma, most * ramp(np.abs(hue), 3 * HUE_RANGE, HUE_RANGE))

    # A tint that has lost its chroma has no hue to go by, so it falls back on the old one.
    direction = HUE * np.exp(1j * hue)
    lack = (least - (new.tint / direction).real).clip(0)
    aim = new.tint + lack * direction
    aim += (lack / (least + 1)).clip(0, 1) * (least * direction - aim)
    healthy = hue.clip(-HUE_RANGE, HUE_RANGE)
    redder, yellower = ((healthy + turn).clip(-HUE_RANGE, HUE_RANGE) for turn in (-TURN, TURN))
    hues = np.minimum(hue, redder), np.maximum(hue, yellower)
    return nearest_in_wedge(aim, hues, (least, most))

"""A plain ground that fills much of the frame, as in a catalog or a scan. It shows the light."""

from collections.abc import Sequence

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors, highest_channel
from palette_bary.color.clipping import is_unclipped
from palette_bary.color.palette import fewer

Light = Colors | None
"""How bright each channel of an image's backdrop is. None if that can't be seen."""

LEAST_SHARE = 0.35  # Of an image.
LEAST_DARK_SHARE = 0.45  # Any low-key photo has much black, so a black ground must be larger.
TELLING = (40, 250)  # A ground beyond these levels says nothing about the light.
DARK = TELLING[0] / LEVELS
# How far a ground's colors may stray. Its tone falls off toward the corners, in proportion.
TONE_SHARE, NOISE = 0.07, 5 / LEVELS
COLORS, CANDIDATES = 1024, 64  # How many of an image are looked at, and tried as its ground.
LEAST_IMAGES = 0.6  # The share of a set that must have the ground. The rest may be close-ups.
# The most that a change of light explains, as ratios to the usual ground.
MOST_EXPOSURE, MOST_CAST = 1.3, 1.15
STRAGGLERS = 2.0  # In a set that shares a ground, some may stray so many times as far.
# Any other backdrop shows by staying put: this bulk of the image moves less than so far.
BULK, STILL = 0.4, 14 / LEVELS
# A subject is repainted if this part of the image moves so far beyond the change of light.
PART, FAR_IN_TONE, FAR_IN_TINT = 0.02, 55 / LEVELS, 22 / LEVELS
FAR_IN_HUE = 0.4  # In radians. A vivid color must also turn so far.
SATURATIONS = (0.6, 1.6)  # What an ordinary edit may do to all tints, without that being a move.


def backdrop_in(colors: Colors) -> Colors | None:
    """Its mean color."""
    tones, candidates = colors.mean(1), slice(None, None, len(colors) // CANDIDATES)
    tints = colors - tones[:, None]
    squares = np.square(tints).sum(1)
    is_near = np.abs(tones - tones[candidates, None]) < NOISE + TONE_SHARE * tones[candidates, None]
    is_near &= squares + squares[candidates, None] - 2 * tints[candidates] @ tints.T < NOISE**2
    members = is_near[is_near.sum(1).argmax()]
    color = colors[members].mean(0)
    least_share = LEAST_DARK_SHARE if color.max() < DARK else LEAST_SHARE
    return color if members.mean() >= least_share else None


def is_light(gains: Colors, leeway: float = 1) -> bool:
    """Whether these gains of the three channels could be a modest change of light."""
    logs = np.log(gains.clip(1e-6)) / leeway
    is_exposure = abs(logs.mean()) < np.log(MOST_EXPOSURE)
    return bool(is_exposure and np.abs(logs - logs.mean()).max() < np.log(MOST_CAST))


def lights_on_backdrop(clouds: Sequence[Colors]) -> list[Light]:
    """Each cloud's light, or nothing if they share no backdrop."""
    found = {number: backdrop_in(fewer(cloud, COLORS)) for number, cloud in enumerate(clouds)}
    grounds = {number: color.clip(DARK) for number, color in found.items() if color is not None}
    if len(grounds) < LEAST_IMAGES * len(clouds):
        return []
    usual = np.median(list(grounds.values()), 0)
    # A colored ground may be a sky or a lawn. On gray or white paper, any tint is the light's.
    leeway = STRAGGLERS if is_light(usual / usual.mean()) else 1
    shared = sum(is_light(color / usual, leeway) for color in grounds.values())
    if shared < LEAST_IMAGES * len(clouds):
        return []
    telling = {
        number: color
        for number, color in grounds.items()
        if is_light(color / usual, STRAGGLERS) and is_unclipped(highest_channel(color), *TELLING)
    }
    return [telling.get(number) for number in range(len(clouds))]


def gains_of_bulk(old: Colors, new: Colors) -> Colors | None:
    """The modest change of light that explains the move of much of an image, if one does."""
    gains = np.ones(3, np.float32)
    for channel, (before, after) in enumerate(zip(old.T, new.T, strict=True)):
        if (is_lit := before > DARK).any():
            gains[channel] = np.median(after[is_lit] / before[is_lit])
    is_still = np.linalg.norm(new - old * gains, axis=1) < STILL
    return gains if is_light(gains) and is_still.mean() >= BULK else None


def is_repainted(lit: Colors, new: Colors, leeway: float) -> bool:
    """Whether new colors are far from what a change of light gives. `leeway` scales the limits."""
    old_tints, new_tints = (colors - colors.mean(1, keepdims=True) for colors in (lit, new))
    saturation = (old_tints * new_tints).sum() / (np.square(old_tints).sum() + 1e-9)
    tint_moves = np.linalg.norm(new_tints - np.clip(saturation, *SATURATIONS) * old_tints, axis=1)
    far_in_tint = np.maximum(FAR_IN_TINT, FAR_IN_HUE * np.linalg.norm(old_tints, axis=1))
    tone_moves = np.abs((new - lit).mean(1)) * 3**0.5
    farness = np.maximum(tint_moves / far_in_tint, tone_moves / FAR_IN_TONE)
    return bool(np.mean(farness > leeway) > PART)

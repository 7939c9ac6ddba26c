"""Keeps the ends of the tone scale: highlights roll off, and black and white stay clean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, blend, highest_channel, ramp, soft_limit
from palette_bary.color.lab import Lab, Tints

BLACK, WHITE = 0, 1
# For each end: how far from it a ground's channels may be, and the shares of the image at which
# it begins to count and counts in full. Black in a picture is seldom as pure as bars are.
GROUNDS = {BLACK: (2.5 / LEVELS, 0.015, 0.03), WHITE: (20 / LEVELS, 0.03, 0.06)}
# How far a held ground bends the tones inside it: this multiple of its move, and at least so far.
BEND_REACH, LEAST_REACH = 2.0, 0.1
# The chroma that a color may gain for each unit of tone between it and that end.
TINT_FROM_BLACK, TINT_FROM_WHITE = 0.5, 1.2
# The share of its distance from an end that a channel keeps. Under a known grade, highlights keep
# more than shadows do, since other shots will have brighter ones.
KEPT_ROOM_IN_SHADOWS, KEPT_ROOM_IN_HIGHLIGHTS, KEPT_ROOM_IN_DOUBT = 0.02, 0.11, 0.3
VIVID = (0.05, 0.25)  # The gaps between its channels over which a color comes to count as vivid.


class Ground(NamedTuple):
    """A large area at one end: bars, a studio's paper, a slide's glass, a blown sky."""

    end: int
    color: Colors
    strength: float


def depth_from(end: int, colors: Colors) -> NDArray[np.float32]:
    """How far each color's furthest channel is from that end."""
    return highest_channel(colors if end == BLACK else 1 - colors)


def ground_at(end: int, colors: Colors) -> Ground:
    """If there is none, its strength is 0, and its color is the end itself."""
    width, *shares = GROUNDS[end]
    members = colors[depth_from(end, colors) < width]
    if strength := float(ramp(len(members) / len(colors), *shares)):
        return Ground(end, np.median(members, 0), strength)
    return Ground(end, np.full(3, end, np.float32), 0.0)


def with_ground_held(old: Colors, new: Colors, ground: Ground, landing: Colors) -> Colors:
    """Take back the ground's move to `landing`, and less and less of it from the tones inside."""
    move = (landing - ground.color) * np.float32(ground.strength)
    reach = max(LEAST_REACH, BEND_REACH * float(np.abs(move).max()))
    depth = (depth_from(ground.end, old) - depth_from(ground.end, ground.color)).clip(0)
    return new - np.square((1 - depth / reach).clip(0))[:, None] * move


def clean_tint(old: Lab, new: Tints) -> Tints:
    """Near black and white a color may lose its tint, but gain little."""
    room = np.minimum(TINT_FROM_BLACK * old.tone, TINT_FROM_WHITE * (100 - old.tone)).clip(1e-3)
    share_kept = (new * old.tint.conj()).real / (np.square(np.abs(old.tint)) + 1e-6)
    kept = old.tint * share_kept.clip(0, 1)
    return kept + soft_limit(new - kept, room)


def rolled_off(old: Colors, new: Colors, doubt: float, overshoot: float) -> Colors:
    """Each channel keeps a share of its distance from 0 and from 1, so nothing newly clips.

    In a wide gamut, those limits lie further out by `overshoot`, but only for vivid colors.
    """
    move, beyond = new - old, overshoot * ramp(np.ptp(old, axis=1, keepdims=True), *VIVID)
    room = (np.where(move > 0, 1 - old, old) + beyond).clip(1e-4)
    kept = np.where(move > 0, KEPT_ROOM_IN_HIGHLIGHTS, KEPT_ROOM_IN_SHADOWS).astype(np.float32)
    kept += np.float32(doubt) * (KEPT_ROOM_IN_DOUBT - kept)
    room *= 1 - kept
    rolled = old + soft_limit(move, room, knee=1 - kept)
    # The middle channel keeps its place between the others, or a bright sky would turn cyan.
    places = (new - new.min(1, keepdims=True)) / (np.ptp(new, axis=1, keepdims=True) + 1e-6)
    in_hue = rolled.min(1, keepdims=True) + places * np.ptp(rolled, axis=1, keepdims=True)
    has_hue = ramp(np.ptp(new, axis=1, keepdims=True), *VIVID)
    return old + (blend(rolled, in_hue, has_hue) - old).clip(-room, room)

"""The color that each cell of a frame should have, by the frames around it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors, ramp
from palette_bary.color.palette import LUMA
from palette_bary.fitting.in_time.cells import (
    IDENTITY,
    Cells,
    Plane,
    lengths,
    middle_of,
)
from palette_bary.fitting.in_time.frames import SAME_LAYOUT, SAME_TEXTURE
from palette_bary.fitting.in_time.relighting import DARK, LEAST_MISFIT, WHITE, Comparison, compare
from palette_bary.fitting.in_time.texture import match_textures, smooth_share
from palette_bary.fitting.in_time.trend import (
    frame_weights,
    line_weights,
    with_mean_restrained,
    within_unrest,
)
from palette_bary.fitting.in_time.unevenness import (
    Bands,
    Unevenness,
    bands_in,
    patchiness_of,
    unrest_of,
)
from palette_bary.fitting.in_time.windows import Window

LEAST_OVERLAP = 0.4  # The share of its cells that a frame must have in another to be compared.
STANDS_OUT = (1.3, 2.0)  # In usual spreads: where a place begins to, and where it fully does.
SLOW = (1.4, 0.8)  # The same for its jumpiness.


class Sighting(NamedTuple):
    """A frame's cells at the time of another.

    Attributes:
        relit: In the overall light of that time.
        gaps: What that leaves of the colors that they really had. 0 where out of sight.
        trust: 0 where they had moved, or were out of sight.
    """

    relit: Colors
    gaps: Colors
    trust: Plane


class Aim(NamedTuple):
    """For a frame's cells.

    Attributes:
        certainty: The share of the window that saw each.
        history: (frames, height, width, 3): their colors at the time of each frame.
    """

    colors: Colors
    certainty: Plane
    history: Colors
    unevenness: Unevenness


def aim_for(window: Window) -> Aim:
    own = window.frame.cells
    colors, known = own.colors, own.is_known.astype(np.float32)
    earlier, later = (list(sightings_toward(window, direction)) for direction in (-1, 1))
    sightings = [*reversed(earlier), Sighting(colors, np.zeros_like(colors), known), *later]
    relit, gaps, trust = (np.stack(part) for part in zip(*sightings, strict=True))

    tones = gaps @ LUMA / (lengths(colors) + np.float32(DARK))
    trust *= [smooth_share(plane) for plane in tones]
    tones *= trust
    spread, jumpiness = unrest_of(tones)
    unevenness = Unevenness(patchiness_of(tones), bands_among(colors, relit, gaps, trust))
    trust *= 1 - drifting(spread, jumpiness)
    weights = frame_weights(window)
    seen = weights[:, None, None] * trust
    certainty = seen.sum(0) / weights.sum()
    aims = np.tensordot(line_weights(window, weights), relit, 1)
    if share := unevenness.certainty:
        doubt = 1 - certainty + jumpiness  # What jumps has no slope to follow.
        aims += share * np.einsum("thw,thwc->hwc", line_weights(window, seen, doubt), gaps)
    history = relit + gaps * trust[..., None]
    aims = within_unrest(colors, aims, relit + gaps, certainty)
    return Aim(
        with_mean_restrained(window, history, aims, certainty), certainty, history, unevenness
    )


def bands_among(colors: Colors, relit: Colors, gaps: Colors, trust: Plane) -> Bands:
    """Against what was really seen, since a change of the overall light mimics a part of them."""
    few = np.s_[:, ::2, ::2]
    own, seen = colors[few[1:]] @ LUMA, (relit[few] + gaps[few]) @ LUMA
    gains = (seen - own) / np.maximum(own, DARK)
    shows = (own > DARK / 2) & (own < WHITE) & (gains != 0)
    return bands_in(gains, trust[few] * shows)


def drifting(spread: Plane, jumpiness: Plane) -> Plane:
    """1 where something soft passes by: it varies more than the rest, and more slowly."""
    usual = max(middle_of(spread[spread > 0]), LEAST_MISFIT)
    return ramp(spread / usual, *STANDS_OUT) * ramp(jumpiness, *SLOW)


def sightings_toward(window: Window, direction: int) -> Iterator[Sighting]:
    """For each frame on one side of the window's own, the nearest first.

    Only the motions are chained. The colors are compared directly, so their errors don't add up,
    until too little is left to compare; then the steps from frame to frame carry the light on.
    """
    own, steps = window.frame.cells, window.steps
    colors = relit = own.colors
    motion, enough = IDENTITY, LEAST_OVERLAP * own.is_known.sum()
    end = len(window.frames) if direction > 0 else -1
    for place in range(window.place + direction, end, direction):
        step = steps[place - 1 if direction > 0 else place]
        motion = (step.motion if direction > 0 else np.linalg.inv(step.motion)) @ motion
        other = window.frames[place].cells.seen_from(own, motion)
        seen, is_shared = other.colors, own.is_known & other.is_known
        comparison = compare(own, other) if is_shared.sum() >= enough else None
        if comparison and is_same_shot(comparison, own, other):
            relit = comparison.relighting(colors)
            trust = comparison.trust_in(colors, relit, seen) * is_shared
        else:
            relit = (step.onward if direction > 0 else step.back)(relit)
            trust = np.zeros(is_shared.shape, np.float32)
        yield Sighting(relit, (seen - relit) * is_shared[..., None], trust)


def is_same_shot(comparison: Comparison, own: Cells, other: Cells) -> bool:
    """Strong bands on a plain scene change its layout, but not its textures."""
    if comparison.explained >= SAME_LAYOUT:
        return True
    return (match_textures(own, other).share_alike or 0) >= SAME_TEXTURE

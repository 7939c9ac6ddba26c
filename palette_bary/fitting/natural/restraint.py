"""Holds a map that is only a guess to what a colorist would do: levels, a cast and a saturation.

Between unlike images, transport can't tell a cast from a red hat. What it does beyond a plain
grade is more likely about the subject than about the light, so only a little of that is allowed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, blend, soft_limit
from palette_bary.color.lab import Lab, Tints, Tones, from_lab, to_lab
from palette_bary.fitting.natural import ends, skin

END_SHARE = 0.04  # Of an image's colors: those that count as its highlights, or its shadows.
# How far a tone may go beyond a change of levels, in CIELAB. People are known by theirs.
TONE_RANGE, SKIN_TONE_RANGE = 7.0, 3.0
MOST_FADE = 9.0  # How far those levels may lift the shadows. More would take dark skin along.
# How far a tint may go beyond a plain grade: so much in CIELAB, and this share of its chroma.
TINT_RANGE, TINT_SHARE = 5.0, 0.15
# How far a color may go toward amber or blue, and toward green or magenta, beyond the cast that the
# highlights show. Real light varies along the first. The second is mostly foliage or clothes.
CAST_AXES = np.array([[0.5, 0, -0.5], [-0.5, 1, -0.5]], np.float32)
CAST_RANGES = np.array([32, 12], np.float32) / LEVELS
CAST_SHARES = np.array([0, 0.15], np.float32)  # And this share of how far along it the color lies.
SATURATIONS = (0.8, 1.4)  # The least and the most that a plain grade may scale the chroma by.
SKIN_SAY = 3.0  # How many times more skin counts toward the cast, being the surest sign of one.
# What holds a plain grade's terms near 0: the saturation's, a constant cast's, and its bends'.
STIFFNESS = np.diag([0.1, 1e-5, 1e-3, 1e-3, 1e-5, 1e-3, 1e-3])
# The largest log gain that skin is seen through, since a face may be the highlights.
SKIN_CAST = 0.1
FLARE = 0.05  # Added before taking a ratio of colors, so that noise in the dark counts little.


class Doubts(NamedTuple):
    """How far a map is held back, each from 0 to 1.

    Attributes:
        tone: As far as the images show different things.
        tint: As far as that, or their likeness is unsure. But 0 if the target is monochrome.
    """

    tone: float
    tint: float


def restrained(
    colors: Colors, drafted: Colors, sampled: slice, doubts: Doubts
) -> tuple[Colors, NDArray[np.float32]]:
    """The new colors, and how far each is held as skin. Those in `sampled` are the image's."""
    old, new_tone = to_lab(colors), to_lab(drafted).tone
    overall, of_highlights = casts_removed(colors[sampled], drafted[sampled])
    # Skin is looked for, and kept, as it would be without the cast.
    for_skin = blend(overall, soft_limit(of_highlights, SKIN_CAST), doubts.tone)
    balanced = to_lab(colors * np.exp(for_skin))
    is_skin = skin.skin_share(balanced)

    limits = TONE_RANGE + is_skin * (SKIN_TONE_RANGE - TONE_RANGE)
    tone = blend(new_tone, near_levels(old.tone, new_tone, sampled, limits), doubts.tone)
    held = is_skin * np.float32(doubts.tint)

    def with_skin(tint: Tints) -> Tints:
        return tint + held * (skin.healthy_tint(balanced, Lab(tone, tint)) - tint)

    gains = np.exp(blend(overall, of_highlights, doubts.tone))
    excess = excess_cast(colors * gains * exposure(old.tone, new_tone)[:, None], drafted)
    tint = with_skin(to_lab(drafted - doubts.tint * excess).tint)
    plain = plain_grade(old, Lab(tone, tint), sampled, 1 + SKIN_SAY * held[sampled])
    near_plain = plain + soft_limit(tint - plain, TINT_RANGE + TINT_SHARE * np.abs(balanced.tint))
    tint = tint + doubts.tint * (near_plain - tint)
    tint = tint + doubts.tone * (ends.clean_tint(old, tint) - tint)
    return from_lab(tone, with_skin(tint)), held


def casts_removed(old: Colors, new: Colors) -> tuple[Colors, Colors]:
    """A move's white balance as log gains, and the part of it that makes the highlights neutral."""

    def cast(before: Colors, after: Colors) -> Colors:
        logs = np.log((after.clip(0) + FLARE) / (before.clip(0) + FLARE))
        return logs - logs.mean(-1, keepdims=True)

    overall = np.median(cast(old, new), 0)
    highlights = old[np.argsort(old.min(1))[-int(END_SHARE * len(old)) :]].mean(0)
    to_neutral = cast(highlights, np.ones(3, np.float32))
    share = np.clip(overall @ to_neutral / (to_neutral @ to_neutral + 1e-6), 0, 1)
    return overall, share * to_neutral


def exposure(old: Tones, new: Tones) -> NDArray[np.float32]:
    """The gain that gives each its new tone, and by which its chroma would grow too."""
    return ((new + 16) / (old + 16).clip(1)).clip(0.5, 2)  # L* + 16 goes as the cube root of light.


def near_levels(old: Tones, new: Tones, sampled: slice, limits: NDArray[np.float32]) -> Tones:
    """The new tones, held near the old ones or what the moves of the two ends make of those."""
    order = np.argsort(old[sampled])
    count = int(END_SHARE * len(order))
    places = [old[sampled][end].mean() for end in (order[:count], order[-count:])]
    moves = [(new - old)[sampled][end].mean() for end in (order[:count], order[-count:])]
    moves[0] = np.minimum(moves[0], MOST_FADE)
    by_levels = np.interp(old, places, moves).astype(np.float32)
    expected = old + (new - old).clip(np.minimum(by_levels, 0), np.maximum(by_levels, 0))
    return expected + soft_limit(new - expected, limits)


def excess_cast(expected: Colors, new: Colors) -> Colors:
    """The part of each move in tint that is more than another light would explain."""
    moves = (new - expected) @ CAST_AXES.T
    allowed = soft_limit(moves, CAST_RANGES + CAST_SHARES * np.abs(expected @ CAST_AXES.T))
    return ((moves - allowed) / np.square(CAST_AXES).sum(1)) @ CAST_AXES


def plain_grade(old: Lab, new: Lab, sampled: slice, weights: NDArray[np.float32]) -> Tints:
    """The tints nearest to the new ones under one saturation, and a cast that varies with tone."""
    exposed = old.tint * exposure(old.tone, new.tone)
    casts = np.vander(old.tone / 100, 3, increasing=True)
    terms = np.column_stack([exposed, casts, 1j * casts])
    weighted = terms[sampled].conj().T * (weights / weights.sum())
    normal = (weighted @ terms[sampled]).real + STIFFNESS
    pull = (weighted @ (new.tint - exposed)[sampled]).real
    saturation = np.clip(1 + np.linalg.solve(normal, pull)[0], *SATURATIONS)
    cast = np.linalg.solve(normal[1:, 1:], pull[1:] - normal[1:, 0] * (saturation - 1))
    return (saturation * exposed + terms[:, 1:] @ cast).astype(np.complex64)

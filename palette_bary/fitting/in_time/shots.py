"""Finds the cuts, the lasting changes of light and the odd frames.

Each frame is judged once. A verdict that changed as the window slid by would be flicker itself.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import ramp
from palette_bary.fitting.in_time.frames import SAME_LAYOUT, SAME_TEXTURE, Frame
from palette_bary.fitting.in_time.windows import Window, windows_over

SUDDEN = 0.5  # Textures tell a cut if they match less than this share of what is usual there.
STEPS_AROUND = 5  # The frames over which that match is taken.
LONGEST_ODD = 4  # Light that lasts for more frames than this is no accident.
JUDGED_OVER = 4 * LONGEST_ODD + 1  # So many frames show how much flicker is usual.
# In usual steps: how far out of line a frame starts to be odd, and where it is wholly so.
ODD = (4.0, 7.0)
LEAST_STEP = 0.004  # The usual step, as a logarithm, is taken as no less.
LAMP = 0.18  # About 0.6 stops. A lasting change that is smaller may be a camera's step in exposure.


def is_cut(frame: Frame) -> bool:
    return frame.step is None


def starts_anew(frame: Frame) -> bool:
    return is_cut(frame) or frame.is_relit


def judged(frames: Iterable[Frame]) -> Iterator[Frame]:
    with_cuts = map(cut_if_unlike, windows_over(frames, STEPS_AROUND))
    relit = map(marked_if_relit, windows_over(with_cuts, JUDGED_OVER, is_cut))
    return map(discounted_if_odd, windows_over(relit, JUDGED_OVER, starts_anew))


def cut_if_unlike(window: Window) -> Frame:
    """Two dark shots may have one layout, but not one texture.

    Waves and fast action have no texture that lasts either, so only a sudden loss of it counts.
    """
    frame, step = window.frame, window.frame.step
    if not step or (step.texture or 0) >= SAME_TEXTURE:
        return frame
    others = [other.step for other in window.frames if other is not frame]
    around = [other.texture for other in others if other and other.texture is not None]
    is_sudden = step.texture is not None and step.texture < SUDDEN * np.median(around or [1])
    return replace(frame, step=None) if is_sudden or step.layout < SAME_LAYOUT else frame


def marked_if_relit(window: Window) -> Frame:
    levels, place, span = window.light_levels(), window.place, LONGEST_ODD + 1
    if not span <= place <= len(levels) - span:
        return window.frame
    before, after = levels[place - span : place], levels[place : place + span]
    gap = np.maximum(after.min(0) - before.max(0), before.min(0) - after.max(0)).clip(0)
    # In a quick fade, a step beside this one is nearly as large.
    beside = size_of(np.diff(levels, axis=0))[[place - 2, place]].max()
    is_relit = size_of(gap) > max(LAMP, ODD[0] * usual_step(levels), 2 * beside)
    return replace(window.frame, is_relit=bool(is_relit))


def discounted_if_odd(window: Window) -> Frame:
    """By a running median, which follows a fade or a step exactly."""
    levels, place = window.light_levels(), window.place
    nearby = levels[max(0, place - LONGEST_ODD) : place + LONGEST_ODD + 1]
    if len(nearby) < 3:
        return window.frame
    oddness = size_of(np.median(nearby, 0)) / usual_step(levels)
    return replace(window.frame, weight=float(ramp(oddness, *ODD[::-1])))


def usual_step(levels: NDArray[np.float64]) -> float:
    return max(LEAST_STEP, float(np.median(size_of(np.diff(levels, axis=0)))))


def size_of(changes: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(np.square(changes).mean(-1)))

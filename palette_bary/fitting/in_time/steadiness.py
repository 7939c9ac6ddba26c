"""Finds what never flickered: labels, borders and blown patches.

They keep their place in the frame whatever the camera does, so no motion is followed here.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, highest_channel
from palette_bary.color.palette import LUMA
from palette_bary.fitting.in_time.windows import Window

STEADY = 0.25  # A pin is, if it swings by at most this share of what the light would make it.
LEAST_SWING = 3.0  # In levels. Light that swings less can't show what doesn't follow it.
UNCHANGED = 1.0  # In levels. A pin that stays within this throughout is steady in any light.
BLOWN = 252  # In levels.
RUN = 6  # A label must last for so many frames, up to this one or from it. A subtitle does.
NEARBY, FEWEST_NEARBY = 5, 4  # A square of pins, and how many must be steady for it to be no luck.


def steady_pins(window: Window, relit: Colors) -> NDArray[np.bool_]:
    """`relit` is the frame's cells in the light of each frame of the window."""
    own, count = window.frame.pins, len(window.frames)
    is_steady = np.zeros(own.shape[:2], bool)
    if any(frame.pins.shape != own.shape for frame in window.frames):
        return is_steady
    tones, brightest = relit @ LUMA * LEVELS, highest_channel(own)
    runs = [(window.place + 1 - RUN, window.place + 1), (window.place, window.place + RUN)]
    for start, stop in [(0, count), *runs]:
        if start < 0 or stop > count:
            continue
        # A thin stroke is brighter or darker than its cell, so it goes by the whole frame's swing.
        light = float(np.ptp(tones[start:stop].mean((1, 2))))
        if light < LEAST_SWING:
            continue
        swings = swings_in(window, start, stop)
        brightness = brightest / (tones[window.place].mean() + 1)
        stays = swings <= np.maximum(STEADY * light * np.minimum(brightness, 1), UNCHANGED)
        # Flicker may well blow a highlight for some frames in a row.
        is_steady |= stays if stop - start == count else stays & (brightest < BLOWN)
    crowds = cv2.boxFilter(is_steady.astype(np.uint8), -1, (NEARBY, NEARBY), normalize=False)
    return is_steady & (crowds >= FEWEST_NEARBY)


def swings_in(window: Window, start: int, stop: int) -> NDArray[np.uint8]:
    pins = np.stack([frame.pins for frame in window.frames[start:stop]])
    return highest_channel(pins.max(0) - pins.min(0))

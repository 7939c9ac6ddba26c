"""Finds what never flickered: labels, borders and blown patches.

They keep their place in the frame whatever the camera does, so no motion is followed here.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.palette import LUMA
from palette_bary.fitting.in_time.windows import Window

STEADY = 0.3  # A pin is, if its tone varies by at most this share of what the light would make it.
STEADY_IN_A_RUN = 0.12  # The same for a few frames, in which uneven flicker may spare a place.
MOST_BRIGHTNESS = 1.5  # Times the frame's. A brighter pin may vary no more, as highlights flatten.
LEAST_FLICKER = 1.0  # In levels. Light that varies less can't show what doesn't follow it.
UNCHANGED = 0.3  # In levels. A pin that varies no more is steady however dark it is.
BLOWN = 252  # In levels.
RUN = 6  # A label must last for so many frames, up to this one or from it. A subtitle does.
NEARBY, FEWEST_NEARBY = 7, 5  # A square of pins, and how many must be steady for it to be no luck.


def steady_pins(window: Window, history: Colors) -> NDArray[np.bool_]:
    """`history` is that of the frame's cells over the window.

    Only tones are compared, since a codec bleeds the picture's colors into a thin stroke.
    """
    own, count = window.frame.pins, len(window.frames)
    is_steady = np.zeros(own.shape, bool)
    tones = history[:, ::3, ::3] @ LUMA * LEVELS
    if flicker_in(tones) < LEAST_FLICKER or any(
        frame.pins.shape != own.shape for frame in window.frames
    ):
        return is_steady
    pins = np.stack([frame.pins for frame in window.frames])
    brightness = np.minimum(own / (tones[window.place].mean() + 1), MOST_BRIGHTNESS)
    runs = [(window.place + 1 - RUN, window.place + 1), (window.place, window.place + RUN)]
    for start, stop in [(0, count), *runs]:
        if start < 0 or stop > count or (flicker := flicker_in(tones[start:stop])) < LEAST_FLICKER:
            continue
        spreads = pins[start:stop].std(0, dtype=np.float32)
        share = STEADY if stop - start == count else STEADY_IN_A_RUN
        stays = spreads <= np.maximum(share * flicker * brightness, UNCHANGED)
        # Flicker may well blow a highlight for some frames in a row.
        is_steady |= stays if stop - start == count else stays & (own < BLOWN)
    crowds = cv2.boxFilter(is_steady.astype(np.uint8), -1, (NEARBY, NEARBY), normalize=False)
    return is_steady & (crowds >= FEWEST_NEARBY)


def flicker_in(tones: NDArray[np.float32]) -> float:
    """How much the mean tone jumps, or most places do, as under bands that keep the mean.

    A fade or a cloud leaves parts of the picture as they were, so only jumps count.
    """
    if len(tones) < 3:
        return 0.0
    jumps = np.diff(tones, 2, axis=0) / np.float32(6**0.5)  # As large as random flicker is.
    squares = np.square(jumps.mean((1, 2))).mean(), np.median(np.square(jumps).mean(0))
    return float(np.sqrt(max(squares)))

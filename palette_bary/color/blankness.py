"""Tells a blank frame, such as a lens cap or the end of a fade, from a dim picture."""

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors, Pixels
from palette_bary.color.sampling import PixelWeights

STRAY_SHARE = 2e-4  # A few hot pixels don't make a palette.
LOUDEST_NOISE = 12 / LEVELS  # A frame that varies more is a picture.
NOISE_REACH = 4.5  # In standard deviations. What lies beyond, such as a star, is content.
LAG = 8  # Pixels this far apart share no noise, not even through a JPEG block.
LEAST_STRUCTURE = 0.12  # The correlation between such pixels from which there is a picture.
PAIRS_A_SIDE = 256  # About how many pairs of them are compared, along each side.


def is_blank(colors: Colors, frame: Pixels, weights: PixelWeights | None) -> bool:
    """Whether the frame is one color under noise. `colors` is a sample of it, with white at 1."""
    few = colors[:: max(1, len(colors) // 1024)]
    usual = np.sort(few, 0)[len(few) // 2]
    # A standard deviation, from the 95th percentile, so also where black or white cuts off half.
    noise = np.sort(np.abs(few - usual), 0)[int(0.95 * len(few))] / 1.645
    if noise.max() > LOUDEST_NOISE:
        return False
    gaps = np.abs(colors - usual)
    if np.mean(gaps > 0.5 / LEVELS) <= STRAY_SHARE:  # One color, but for rounding.
        return True
    if np.mean(gaps > NOISE_REACH * noise + 1.5 / LEVELS) > STRAY_SHARE:
        return False
    return not has_structure(frame, weights)


def has_structure(frame: Pixels, weights: PixelWeights | None) -> bool:
    """Whether a pixel says anything about the one a little to its right, or below it."""
    height, width = frame.shape[:2]
    lag = min(LAG, max(1, min(height, width) // 8))
    step = max(1, int((height * width) ** 0.5) // PAIRS_A_SIDE)
    channels = 3 if frame.shape[2] > 2 else 1
    for down, across in ((0, lag), (lag, 0)):
        here = np.s_[: height - down : step, : width - across : step]
        there = np.s_[down::step, across::step]
        counted = np.ones(frame[here].shape[:2], bool)
        if weights:
            counted = (weights(here) > 0) & (weights(there) > 0)
        if counted.sum() < 100:  # Too few to tell.
            return True
        first, second = (frame[place][counted][:, :channels] for place in (here, there))
        first, second = first - first.mean(0), second - second.mean(0)
        spread = np.sqrt(np.square(first).sum() * np.square(second).sum())
        if abs((first * second).sum()) >= LEAST_STRUCTURE * spread:
            return True
    return False

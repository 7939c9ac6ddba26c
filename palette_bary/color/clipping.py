"""Blown and crushed pixels. They have no known color, so they must not shape a palette."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, highest_channel

# In levels: where a pixel begins to count as clipped, and where it does in full.
BLOWN, CRUSHED = (244, 250), (11, 5)
MOST_WEIGHT = 0.005  # The share of an image that each end may weigh.
PILE_MIDDLE, PILE_RIM = 4, 20  # In levels from a cloud's end.


def clipped_ends(colors: Colors) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """How blown each color is, by its lowest channel, and how crushed, by its highest. 0 to 1."""

    def ramp(values: NDArray[np.float32], start: int, end: int) -> NDArray[np.float32]:
        return ((values * LEVELS - start) / (end - start)).clip(0, 1)

    lowest, highest = -highest_channel(-colors), highest_channel(colors)
    return ramp(lowest, *BLOWN), ramp(highest, *CRUSHED)


def is_unclipped(
    values: Colors, crushed: int, blown: int, beyond: float = np.inf
) -> NDArray[np.bool_]:
    """Whether each value lies between these levels, for a use that can't take part of a pixel.

    One that is `beyond` so many levels past black or white is of a wider gamut, and isn't clipped.
    """
    is_between = (values > crushed / LEVELS) & (values < blown / LEVELS)
    return is_between | (values < -beyond / LEVELS) | (values - 1 > beyond / LEVELS)


def known_weights(colors: Colors) -> NDArray[np.float32] | None:
    """Weights under which each end has at most MOST_WEIGHT of the image. None if it has already.

    A heavy end would be sent to the middle of the palette's last stretch: a gray slab, or brown
    fog. A light one lands on the palette's own white or black.
    """
    weights = None
    for end in clipped_ends(colors):
        if (share := float(end.mean())) > MOST_WEIGHT:
            factors = 1 - end * (1 - MOST_WEIGHT / share)
            weights = factors if weights is None else weights * factors
    return weights


def piles_correspond(first: Colors, second: Colors) -> bool:
    """Whether each cloud has a pile at its own end for all that the other has clipped.

    So it is with a photo and its faded edit. The clipped pixels then land on the other's black or
    white by themselves, and discounting only one of the piles would upset the rest.
    """
    shares = np.max([np.mean(clipped_ends(cloud), axis=1) for cloud in (first, second)], axis=0)
    for cloud in (first, second):
        tones = np.sort(cloud.mean(1)) * LEVELS
        for inward, share in zip((tones[::-1], tones), shares, strict=True):
            if share > MOST_WEIGHT:
                # Its start, middle and rim, leaving out strays.
                places = (np.array([0.05, 0.5, 0.95]) * share * len(tones)).astype(int)
                end, middle, rim = inward[places]
                if abs(middle - end) > PILE_MIDDLE or abs(rim - end) > PILE_RIM:
                    return False
    return True

"""Data that fill little of their type's range, such as 12 bits in 16.

Such data are fitted and measured as if they had been scaled up. Their *full scale* is the value,
from 0 to 1, that stands for white.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels, strips, white_of

NARROW_SCALES = [(2**bits - 1) / 65535 for bits in (8, 10, 12, 14)]
NEIGHBORS = 5  # Two bits apart, one image may just be darker than the other.


def full_scale_of(frames: Sequence[Pixels], valid: NDArray[np.bool_] | None) -> float:
    if frames[0].dtype == np.uint8:
        return 1.0
    channels, highest = 3 if frames[0].shape[2] > 2 else 1, 0.0
    for frame in frames:
        for rows in strips(frame):
            values = frame[rows, :, :channels]
            values = values if valid is None else values[valid[rows]]
            highest = max(highest, float(values.max(initial=0)) / white_of(frame.dtype))
            if highest > NARROW_SCALES[-1]:
                return 1.0
    return next(scale for scale in NARROW_SCALES if highest <= scale)


def scales_for(first: float, second: float) -> tuple[float, float]:
    """The full scales at which to compare two images that have these."""
    larger = max(first, second)
    return (larger, larger) if larger < NEIGHBORS * min(first, second) else (first, second)

"""A smooth change of brightness across the frame, such as undoes a lens's falloff."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors

Shading = NDArray[np.float32]
"""How much there is of each of the TERMS."""

TERMS, RADIAL_TERMS = 6, 2  # Those of `shading_terms`, whose first two are a lens's falloff.


def shading_terms(across: NDArray[Any], down: NDArray[Any]) -> list[NDArray[Any]]:
    """At places measured from the middle, with 1 at the corners. Each averages to about 0."""
    radial = across * across + down * down
    saddle = across * across - down * down
    return [radial - 1 / 3, radial * radial - 0.16, across, down, across * down, saddle]


def gain_at(shading: Shading, across: NDArray[Any], down: NDArray[Any]) -> NDArray[np.float32]:
    gain = np.zeros(np.broadcast_shapes(across.shape, down.shape), np.float32)
    for amount, term in zip(shading, shading_terms(across, down), strict=True):
        gain += amount * term
    return gain


def response(colors: Colors) -> Colors:
    """What a gain of 1 adds. It fades toward white, as a camera's curve does."""
    inside = colors.clip(0, 1)
    return inside * (1 - np.square(np.square(inside)))


def from_the_middle(size: int, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """The places of the rows or the columns, whichever there are `size` of, in such a frame."""
    return ((np.arange(size) - (size - 1) / 2) / (math.hypot(*shape[:2]) / 2)).astype(np.float32)

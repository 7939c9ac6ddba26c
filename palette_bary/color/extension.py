"""Continues a fitted map over the colors that its image doesn't have.

Far from the palette nothing holds a network in place, so what it does there depends on the seed.
There the map fades into a smooth spread of the moves that the palette's own colors make.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, ramp
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.lut import Lut, grid

SIZE, LOW, HIGH = 21, -0.125, 1.125  # The grid's nodes a side, and its span: past sRGB's.
CELL = (HIGH - LOW) / (SIZE - 1) * LEVELS  # In levels.
# In levels from the palette: the fit holds in full up to the first, and not at all past the second.
TRUSTED, FOREIGN = 14.0, 88.0
NEUTRAL_REACH = 0.6  # Within this distance of black or white, the far moves fade out.
BLURS = (12, 24, 48, 96)  # In levels. The narrowest that reaches a palette color counts most.
WELL_FILLED = 32  # Of a palette's colors, in one cell.
SQUARED_GAPS = (CELL * np.subtract.outer(*[np.arange(SIZE)] * 2)).astype(np.float32) ** 2


def distances(occupied: NDArray[np.bool_]) -> NDArray[np.float32]:
    """From each node to the nearest occupied one, in levels. Exact up to FOREIGN.

    SciPy has this and the blur below, but loading it would slow a short run, and OpenCV's are 2-D.
    """
    squares = np.where(occupied, np.float32(0), np.float32(FOREIGN**2))
    for _ in range(3):
        nearest = squares.copy()
        for step in range(1, int(FOREIGN / CELL) + 1):
            np.minimum(nearest[step:], squares[:-step] + SQUARED_GAPS[0, step], out=nearest[step:])
            np.minimum(nearest[:-step], squares[step:] + SQUARED_GAPS[0, step], out=nearest[:-step])
        squares = np.ascontiguousarray(np.moveaxis(nearest, 0, 2))
    return np.sqrt(squares)


def blurred(field: NDArray[np.float32], radius: float) -> NDArray[np.float32]:
    """(SIZE, SIZE, SIZE, channels) under a Gaussian."""
    kernel = np.exp(np.maximum(-SQUARED_GAPS / (2 * radius**2), -20))  # Denormal floats are slow.
    for leading in (1, SIZE, SIZE**2):
        field = kernel @ field.reshape(leading, SIZE, -1)
    return field.reshape(SIZE, SIZE, SIZE, -1)


@cache
def away_from_black_and_white() -> NDArray[np.float32]:
    """An image with no black or no white in it has no reason to tint them."""
    nodes = (LOW + (HIGH - LOW) * grid(SIZE)).clip(0, 1)
    to_black, to_white = (np.linalg.norm(nodes - end, axis=-1, keepdims=True) for end in (0, 1))
    return ramp(np.minimum(to_black, to_white), 0, NEUTRAL_REACH)


def extended(fitted: FittedMap, colors: Colors) -> Colors:
    """What the map makes of the colors, wherever they are."""
    palette, span = fitted.colors, ((LOW,) * 3, (HIGH,) * 3)
    red, green, blue = np.rint((palette.clip(LOW, HIGH) - LOW) * (LEVELS / CELL)).T
    cells = ((red * SIZE + green) * SIZE + blue).astype(np.intp)
    counts = np.bincount(cells, minlength=SIZE**3)
    occupied = counts.nonzero()[0]
    sums = np.stack([np.bincount(cells, channel)[occupied] for channel in palette.T], 1)
    middles = (sums / counts[occupied, None]).astype(np.float32)

    gaps = distances(counts.reshape((SIZE,) * 3) > 0)
    trust = ramp(gaps, FOREIGN, TRUSTED)
    shares = Lut(trust[..., None].repeat(3, 3), span)(colors)
    near = shares[:, 0] > 0
    mapped = fitted.function(np.concatenate([middles, colors[near]]))

    # Each cell that is well filled counts the same, so the palette's rim speaks for what is beyond.
    field = np.zeros((SIZE**3, 4), np.float32)
    field[occupied] = np.hstack([mapped[: len(middles)] - middles, np.ones((len(middles), 1))])
    field[occupied] *= np.minimum(counts[occupied, None], WELL_FILLED)
    spread = np.sum([blurred(field, radius) / radius**4 for radius in BLURS], 0)
    far_moves = Lut(spread[..., :3] / spread[..., 3:] * away_from_black_and_white(), span)
    result = colors + far_moves(colors)
    result[near] += shares[near] * (mapped[len(middles) :] - result[near])
    return result

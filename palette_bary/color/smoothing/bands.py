"""A tile split into bands of detail, from fine to coarse: a Laplacian pyramid.

Tiles are (height, width, 4) of float32 with white at 1, since OpenCV is fastest on four channels.
If a tile *has holes*, the last channel says how much a pixel counts. Otherwise it is padding.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Tile = NDArray[Any]

# Rows of lightness and two kinds of tint, at right angles and of length 1.
TO_OPPONENT = np.zeros((4, 4), np.float32)
TO_OPPONENT[:3, :3] = [[1, 1, 1], [1, 0, -1], [1, -2, 1]] / np.sqrt([[3], [2], [6]])
FROM_OPPONENT = np.ascontiguousarray(TO_OPPONENT.T)
# Gives each tint the sum of both.
POOL_TINTS = np.array([[1, 0, 0, 0], [0, 1, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]], np.float32)


def doubled(tile: Tile, like: Tile) -> Tile:
    return cv2.pyrUp(tile, dstsize=like.shape[1::-1])


def pyramid(tile: Tile, halvings: int, has_holes: bool) -> list[Tile]:
    """Holes add nothing to it. They come in multiplied into the colors, and are divided out."""
    levels = [tile]
    for _ in range(halvings):
        levels.append(cv2.pyrDown(levels[-1]))
    if has_holes:
        for level in levels:
            level[..., :3] /= np.maximum(level[..., 3:], 1e-12)
    return levels


def band(fine: Tile, coarse: Tile, has_holes: bool) -> Tile:
    """What `fine` has and `coarse` lacks, as lightness and tints."""
    difference = doubled(coarse, fine)
    np.subtract(fine, difference, out=difference)
    if has_holes:
        difference *= fine[..., 3:]
    return cv2.transform(difference, TO_OPPONENT)


def energy(detail: Tile, scratch: Tile | None = None) -> Tile:
    """A band's local mean square, at half its size: of lightness, and twice of both tints."""
    squares = np.square(detail, out=scratch)
    height, width = squares.shape[:2]
    if height % 2 or width % 2:
        squares = cv2.copyMakeBorder(squares, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    small = cv2.resize(squares, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.transform(cv2.GaussianBlur(small, (3, 3), 1), POOL_TINTS)


def spread_over(values: Tile, detail: Tile) -> Tile:
    """From the size of a band's energy to the band's own."""
    return cv2.resize(values, None, fx=2, fy=2)[: detail.shape[0], : detail.shape[1]]

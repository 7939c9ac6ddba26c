"""Finds the parts of two neighboring frames that show the same scene, whatever their color."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, Pixels

TILES, TILE = 32, 8
SIDE = TILES * TILE
# A tile has changed when its misfit is this many times the typical one, and visible.
OUTLIER = 4.0
VISIBLE = 8 / LEVELS


class Overlap(NamedTuple):
    shared: NDArray[np.bool_]  # (SIDE, SIDE)
    likeness: float  # The share of the second frame's layout that the first one explains.


def lattice(pixels: Pixels) -> Pixels:
    """(SIDE, SIDE) pixels, one from a random but fixed place in each cell of the frame."""
    jitter = np.random.default_rng(0).random((2, SIDE, SIDE))
    places = (np.indices((SIDE, SIDE)) + jitter) * np.reshape(pixels.shape[:2], (2, 1, 1)) / SIDE
    return pixels[*places.astype(np.intp)]


def overlap(first: Colors, second: Colors) -> Overlap:
    """Fit one smooth color change between the tiles' means, and drop the tiles that defy it."""
    old, new = (
        frame.reshape(TILES, TILE, TILES, TILE, 3).mean((1, 3), dtype=np.float64).reshape(-1, 3)
        for frame in (first, second)
    )
    terms = np.hstack([np.ones((len(old), 1)), old, old**2])
    change = new - old
    misfit = np.linalg.norm(change - np.median(change, 0), axis=1)
    for _ in range(8):
        limit = max(OUTLIER * np.median(misfit), VISIBLE)
        trusted = misfit < limit
        fit = np.linalg.lstsq(terms[trusted], change[trusted], rcond=1e-3)[0]
        misfit = np.linalg.norm(change - terms @ fit, axis=1)
    changed = (misfit >= limit).reshape(TILES, TILES)
    # An object's rim covers too little of a tile to show, so its neighbors go too.
    padded = np.pad(changed, 1)
    grown = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).any((2, 3))
    shared = ~(grown if grown.mean() < 0.6 else changed)
    likeness = 1 - np.mean(misfit[trusted] ** 2) / max(new[trusted].var(0).sum(), 1e-12)
    return Overlap(shared.repeat(TILE, 0).repeat(TILE, 1), float(likeness))

"""Draws colors from pixels, and from other colors, in proportion to their weights."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors, Pixels, strips

SAMPLES = 1 << 17  # How many colors are drawn for a palette, before it is thinned.

PixelWeights = Callable[[Any], NDArray[np.uint32]]
"""The whole-number weights of the pixels at a NumPy index, such as a run of rows."""


class Share(NamedTuple):
    """Colors of equal weight that together stand for so many pixels."""

    colors: Colors
    pixels: float


@lru_cache(4)  # Every image of a run asks for the same ones.
def evenly_spread(count: int, seed: int) -> NDArray[np.float64]:
    """Rising places in 0..1, one at random in each of `count` equal parts."""
    return (np.arange(count) + np.random.default_rng(seed).random(count)) / count


def total_weight(pixels: Pixels, weights: PixelWeights | None) -> int:
    if weights is None:
        return int(pixels.shape[0] * pixels.shape[1])
    return sum(int(weights(rows).sum(dtype=np.int64)) for rows in strips(pixels))


def pick_pixels(
    pixels: Pixels, weights: PixelWeights | None, total: int, count: int, seed: int
) -> Pixels:
    """(count, channels) pixels, drawn in proportion to their weights, whose sum is `total`.

    Pixels of weight 0 are not counted off, so a transparent border changes nothing. Images of one
    size are sampled at the same places, so that sampling noise cancels between like images.
    """
    places = (evenly_spread(count, seed) * total).astype(np.int64)
    if weights is None:
        return pixels.reshape(-1, pixels.shape[2]).take(places, axis=0)
    picked, passed = [], 0
    for rows in strips(pixels):
        ends = weights(rows).cumsum(dtype=np.int64) + passed
        inside = places[places.searchsorted(passed) : places.searchsorted(ends[-1])]
        picked.append(pixels[rows].reshape(len(ends), -1)[ends.searchsorted(inside, "right")])
        passed = int(ends[-1])
    return np.concatenate(picked)


def reweighted(colors: Colors, weights: NDArray[np.floating], count: int | None = None) -> Colors:
    """As many colors again, or `count`, each repeated in proportion to its weight."""
    ends = weights.cumsum(dtype=np.float64)
    places = evenly_spread(count or len(colors), 0) * ends[-1]
    return colors.take(ends.searchsorted(places, "right"), axis=0)


class Pool:
    """Many shares as one. It is thinned as it fills, so its size is bounded."""

    def __init__(self) -> None:
        self.shares: list[Share] = []

    def add(self, share: Share) -> None:
        self.shares.append(share)
        if sum(len(share.colors) for share in self.shares) > 4 * SAMPLES:
            self._merge()

    def share(self) -> Share | None:
        if len(self.shares) > 1:
            self._merge()
        return self.shares[0] if self.shares else None

    def _merge(self) -> None:
        colors = np.concatenate([share.colors for share in self.shares])
        sizes = np.array([len(share.colors) for share in self.shares])
        pixels = np.array([share.pixels for share in self.shares])
        merged = reweighted(colors, np.repeat(pixels / sizes, sizes), min(len(colors), SAMPLES))
        self.shares = [Share(merged, float(pixels.sum()))]

"""How far apart palettes are: the sliced Wasserstein-2 distance, in 8-bit levels."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors

Signature = NDArray[np.float32]
"""A palette's quantiles along fixed directions, scaled so that plain distance is in levels."""

DIRECTIONS, QUANTILES = 24, 32
_height = (np.arange(DIRECTIONS) + 0.5) / DIRECTIONS
_turn = np.arange(DIRECTIONS) * np.pi * (3 - 5**0.5)
_radius = np.sqrt(1 - _height**2)
AXES = np.stack([_radius * np.cos(_turn), _radius * np.sin(_turn), _height], 1).astype(np.float32)


def signature(colors: Colors) -> Signature:
    """The count must be a multiple of QUANTILES."""
    quantiles = np.sort(AXES @ colors.T).reshape(DIRECTIONS * QUANTILES, -1).mean(1)
    return np.asarray(quantiles * (LEVELS * (3 / len(quantiles)) ** 0.5), np.float32)


def distance(first: NDArray[np.floating], second: NDArray[np.floating]) -> float:
    return float(np.linalg.norm(first - second))


class Spread:
    """The RMS distance of a stream of palettes from their mean, or from a fixed target."""

    def __init__(self, target: Signature | None = None) -> None:
        self.target, self.count, self.squares = target, 0, 0.0
        self.total = np.zeros(DIRECTIONS * QUANTILES)

    def add(self, item: Signature) -> None:
        gap = item.astype(np.float64) - (0 if self.target is None else self.target)
        self.count += 1
        self.total += gap
        self.squares += float(gap @ gap)

    @property
    def levels(self) -> float:
        mean = self.total / max(1, self.count) if self.target is None else np.zeros(1)
        return max(0.0, self.squares / max(1, self.count) - float(mean @ mean)) ** 0.5


class Jumps:
    """The RMS distance between each palette of a stream and the one before it."""

    def __init__(self) -> None:
        self.last: Signature | None = None
        self.steps = Spread(np.zeros(1, np.float32))

    def add(self, item: Signature) -> None:
        if self.last is not None:
            self.steps.add(item - self.last)
        self.last = item

    @property
    def levels(self) -> float:
        return self.steps.levels

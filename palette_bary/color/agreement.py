"""How far apart palettes are: the sliced Wasserstein-2 distance, in 8-bit levels."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors

Signature = NDArray[np.float32]
"""A palette's quantiles along fixed directions, scaled so that plain distance is in levels."""

DIRECTIONS, QUANTILES = 24, 32  # The slices of a palette, and the values kept from each.
# A golden-angle spiral spreads the directions evenly over half of the sphere.
_height = (np.arange(DIRECTIONS) + 0.5) / DIRECTIONS
_turn = np.arange(DIRECTIONS) * np.pi * (3 - 5**0.5)
_radius = np.sqrt(1 - _height**2)
AXES = np.stack([_radius * np.cos(_turn), _radius * np.sin(_turn), _height], 1).astype(np.float32)


@dataclass(frozen=True)
class Agreement:
    """How far apart the palettes are, in 8-bit levels, so lower is better.

    It is the RMS distance from their mean for `average` and `inspect`, and from the target for
    `match`. For `deflicker` it is the RMS change of the same things from one frame to the next.
    """

    before: float
    after: float | None


def signature(colors: Colors) -> Signature:
    """The count must be a multiple of QUANTILES."""
    quantiles = np.sort(AXES @ colors.T).reshape(DIRECTIONS * QUANTILES, -1).mean(1)
    return np.asarray(quantiles * (LEVELS * (3 / len(quantiles)) ** 0.5), np.float32)


def distance(first: NDArray[np.floating], second: NDArray[np.floating]) -> float:
    return float(np.linalg.norm(first - second))


class Measure(Protocol):
    """One figure, in levels, for a stream of palettes that each come with their target."""

    def add(self, item: Signature, target: Signature | None) -> None: ...
    def levels(self) -> float: ...


class Distance:
    """The RMS distance of the palettes from their targets."""

    def __init__(self) -> None:
        self.count, self.squares = 0, 0.0

    def add(self, item: Signature, target: Signature | None) -> None:
        if target is not None:
            self.count += 1
            self.squares += distance(item, target) ** 2

    def levels(self) -> float:
        return (self.squares / max(1, self.count)) ** 0.5


class Spread:
    """The RMS distance of the palettes from their mean."""

    def __init__(self) -> None:
        self.count, self.squares, self.total = 0, 0.0, np.zeros(DIRECTIONS * QUANTILES)

    def add(self, item: Signature, target: Signature | None) -> None:
        values = item.astype(np.float64)
        self.count += 1
        self.total += values
        self.squares += float(values @ values)

    def levels(self) -> float:
        mean = self.total / max(1, self.count)
        return max(0.0, self.squares / max(1, self.count) - float(mean @ mean)) ** 0.5

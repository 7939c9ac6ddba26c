"""Color histograms as 3-D pictures, in which each thing in an image leaves a ridge or a blob."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors

Places = NDArray[np.float32]
"""(count, 3) positions in a histogram, in cells."""

Volume = NDArray[np.float32]
"""A value for each cell, flattened."""

SIDE, BORDER = 40, 4
MIDDLE = np.float32(SIDE / 2)
STRIDES = (SIDE**2, SIDE, 1)
SMALLEST_CELL = 2 / LEVELS
EMPTY = 1e-5  # A share of the image per cell that is too small to count for a color.
# The radius that a ridge's height is measured against: a multiple of its own, and the least.
SURROUNDINGS, LEAST_SURROUNDINGS = 1.5, 2.0


@dataclass(frozen=True)
class Grid:
    """Lies along a set's main axes, and just holds its colors. Tints get the finest cells."""

    middle: Colors
    axes: Colors
    cell: Colors

    @classmethod
    def around(cls, clouds: Sequence[Colors]) -> "Grid":
        colors = np.vstack([cloud[::8] for cloud in clouds])
        axes = np.linalg.eigh(np.cov(colors.T))[1][:, ::-1].astype(np.float32)
        turned = np.sort(colors @ axes, 0)
        low, high = turned[len(turned) // 1000], turned[-1 - len(turned) // 1000]
        cell = np.maximum((high - low) / (SIDE - 2 * BORDER), SMALLEST_CELL)
        return cls((low + high) / 2, axes, cell)

    def places(self, colors: Colors) -> Places:
        return np.asarray((colors @ self.axes - self.middle) / self.cell + MIDDLE, np.float32)

    def colors(self, places: Places) -> Colors:
        return ((places - MIDDLE) * self.cell + self.middle) @ self.axes.T


def cells_of(places: Places) -> NDArray[np.intp]:
    first, second, third = np.rint(places).clip(0, SIDE - 1).astype(np.intp).T
    return (first * SIDE + second) * SIDE + third


def shares_in(places: Places) -> Volume:
    return np.bincount(cells_of(places), minlength=SIDE**3).astype(np.float32) / np.float32(
        len(places)
    )


@cache
def gaussian(radius: float) -> NDArray[np.float32]:
    gaps = np.subtract.outer(np.arange(SIDE), np.arange(SIDE))
    kernel = np.exp(-(gaps**2) / (2 * radius**2)).clip(1e-9)  # Denormal floats are slow.
    return (kernel / kernel[SIDE // 2].sum()).astype(np.float32)


def blurred(volume: Volume, radius: float) -> Volume:
    kernel = gaussian(radius)
    volume = kernel @ volume.reshape(SIDE, -1)
    volume = kernel @ volume.reshape(SIDE, SIDE, SIDE)
    return (volume.reshape(-1, SIDE) @ kernel).ravel()


def ridges(places: Places, radius: float) -> Volume:
    """Where colors gather, measured against their surroundings so that amounts cancel."""
    shares = shares_in(places)
    nearby = blurred(shares, max(LEAST_SURROUNDINGS, SURROUNDINGS * radius))
    return blurred(shares / (nearby + EMPTY), radius)


def likeness(clouds: Sequence[Places]) -> float:
    """The mean correlation between the clouds' finest ridges: near 0 for unlike images.

    They are finer than anything that an alignment can bend, so only real likeness makes them meet.
    """
    volumes = [ridges(cloud, 0.7) for cloud in clouds]
    details = np.stack([volume - blurred(volume, 1.2) for volume in volumes])
    details /= np.linalg.norm(details, axis=1, keepdims=True) + 1e-12
    return float((details @ details.T)[np.triu_indices(len(clouds), 1)].mean())

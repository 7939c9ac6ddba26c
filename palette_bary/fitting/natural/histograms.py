"""Color histograms as 3-D pictures, in which each thing in an image leaves a ridge or a blob."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.sampling import reweighted

GridPlaces = NDArray[np.float32]
"""(count, 3) positions in a histogram, in cells."""

Volume = NDArray[np.float32]
"""(side, side, side): a value for each cell."""

SIDE, BORDER = 40, 4  # In cells. The border is room for a grade to move colors into.
MIDDLE = np.float32(SIDE / 2)
COARSE_RADIUS = 2.0  # Ridges as blurred as this are found as well in cells of twice the size.
SMALLEST_CELL = 2 / LEVELS  # So that a flat axis, such as a gray image's tint, has a size.
FINEST_RADIUS, DETAIL_RADIUS = 0.7, 1.2  # In cells. Likeness goes by what lies between the two.
EMPTY = 1e-5  # A share of the image per cell that is too small to count for a color.
# The radius that a ridge's height is measured against: a multiple of its own, and the least.
SURROUNDINGS, LEAST_SURROUNDINGS = 1.5, 2.0
# For a color's density: the cells, the blur in cells, and the share below which all are as rare.
DENSITY_CELL, DENSITY_RADIUS, RARE = 8 / LEVELS, 1.5, 2e-5


@dataclass(frozen=True)
class Grid:
    """Lies along a set's main axes, and just holds its colors. Tints get the finest cells."""

    middle: Colors
    axes: Colors
    cell: Colors

    @classmethod
    def around(cls, clouds: Sequence[Colors]) -> Grid:
        colors = np.vstack([cloud[::8] for cloud in clouds])
        axes = np.linalg.eigh(np.cov(colors.T))[1][:, ::-1].astype(np.float32)
        turned = np.sort(colors @ axes, 0)
        low, high = turned[len(turned) // 1000], turned[-1 - len(turned) // 1000]  # Without strays.
        cell = np.maximum((high - low) / (SIDE - 2 * BORDER), SMALLEST_CELL)
        return cls((low + high) / 2, axes, cell)

    def places(self, colors: Colors) -> GridPlaces:
        return np.asarray((colors @ self.axes - self.middle) / self.cell + MIDDLE, np.float32)

    def colors(self, places: GridPlaces) -> Colors:
        return ((places - MIDDLE) * self.cell + self.middle) @ self.axes.T


def cells_of(places: GridPlaces, side: int = SIDE) -> NDArray[np.intp]:
    """With a smaller `side`, the same space is cut into fewer cells."""
    indices = np.rint(places * np.float32(side / SIDE)).clip(0, side - 1)
    return (indices @ np.array([side**2, side, 1], np.float32)).astype(np.intp)


def shares_in(places: GridPlaces, side: int = SIDE) -> Volume:
    counts = np.bincount(cells_of(places, side), minlength=side**3)
    return np.multiply(counts, 1 / len(places), dtype=np.float32).reshape(side, side, side)


@cache
def gaussian(radius: float, side: int) -> NDArray[np.float32]:
    gaps = np.subtract.outer(np.arange(side), np.arange(side)) * (SIDE / side)
    kernel = np.exp(-(gaps**2) / (2 * radius**2)).clip(1e-9)  # Denormal floats are slow.
    return (kernel / kernel[side // 2].sum()).astype(np.float32)


def blurred(volume: Volume, radius: float) -> Volume:
    """Three matrix products, which at this size are several times faster than SciPy's filter."""
    side = len(volume)
    kernel = gaussian(radius, side)
    volume = kernel @ volume.reshape(side, -1)
    volume = kernel @ volume.reshape(side, side, side)
    return (volume.reshape(-1, side) @ kernel).reshape(side, side, side)


def ridges(places: GridPlaces, radius: float) -> Volume:
    """Where colors gather, measured against their surroundings so that amounts cancel."""
    side = SIDE // 2 if radius >= COARSE_RADIUS else SIDE
    shares = shares_in(places, side)
    nearby = blurred(shares, max(LEAST_SURROUNDINGS, SURROUNDINGS * radius))
    nearby += EMPTY * (SIDE / side) ** 3
    return blurred(shares / nearby, radius)


def likeness(clouds: Sequence[GridPlaces]) -> float:
    """The mean correlation between the clouds' finest ridges: near 0 for unlike images.

    They are finer than anything that an alignment can bend, so only real likeness makes them meet.
    """
    volumes = [ridges(cloud, FINEST_RADIUS) for cloud in clouds]
    details = np.stack([(volume - blurred(volume, DETAIL_RADIUS)).ravel() for volume in volumes])
    details /= np.linalg.norm(details, axis=1, keepdims=True) + 1e-12
    return float((details @ details.T)[np.triu_indices(len(clouds), 1)].mean())


def evened_out(colors: Colors, power: float, count: int) -> Colors:
    """`count` of the colors, each drawn less often the more there is of it."""
    places = (colors - np.float32(0.5)) / np.float32(DENSITY_CELL) + MIDDLE
    density = blurred(shares_in(places), DENSITY_RADIUS).ravel()
    return reweighted(colors, (density[cells_of(places)] + RARE) ** -power, count)

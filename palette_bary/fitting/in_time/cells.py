"""Frames are compared on a grid of small squares: their cells."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.overlaps.views import View, reduced

Plane = NDArray[np.float32]
"""(height, width): one number for each cell."""

CELLS_A_SIDE = 96  # Along the longer one. Enough for a dozen bands, and too few to show grain.
SOFTENING = 0.6  # In cells. A warp blurs a sharp grid, which would pass for a loss of contrast.
SHARPENING = 0.85  # It restores bands that are 6 cells apart or more.
WHOLE = 0.9  # The share of a cell that must count.
TILE = 8  # Cells along the side of a tile, which is large enough to have a texture.
IDENTITY = np.eye(3)


@dataclass(frozen=True, eq=False)
class Cells:
    """A frame as displayed.

    Attributes:
        sums: (height, width, 4): colors multiplied by how much they count, and then that.
        extent: Half of the width and of the height, as places.
    """

    sums: NDArray[np.float32]
    extent: NDArray[np.float32]

    @classmethod
    def of(cls, view: View) -> Cells:
        sums = reduced(view.thumbnail.astype(np.float32), CELLS_A_SIDE)
        return cls(blurred(sums, SOFTENING), view.extent)

    def __reduce__(self) -> tuple[type[Cells], tuple[object, ...]]:
        """What is cached is not worth sending to a worker."""
        return Cells, (self.sums, self.extent)

    @cached_property
    def colors(self) -> Colors:
        return np.divide(self.sums[..., :3], self.sums[..., 3:].clip(1e-3), dtype=np.float32)

    @cached_property
    def is_known(self) -> NDArray[np.bool_]:
        return self.sums[..., 3] > WHOLE

    @property
    def to_places(self) -> Matrix:
        """From a cell's column and row."""
        size = np.array(self.sums.shape[1::-1])
        steps = 2 * self.extent / size
        matrix = np.diag([*steps, 1.0])
        matrix[:2, 2] = steps / 2 - self.extent
        return matrix

    def seen_from(self, other: Cells, motion: Matrix) -> Cells:
        """On the other's grid. `motion` takes the other's places to these."""
        matrix = np.linalg.inv(self.to_places) @ motion @ other.to_places
        if self.sums.shape == other.sums.shape and np.abs(matrix - IDENTITY).max() < 1e-6:
            return self
        size, backward = other.sums.shape[1::-1], cv2.WARP_INVERSE_MAP
        sums = cv2.warpPerspective(self.sums, matrix, size, flags=cv2.INTER_CUBIC | backward)
        return Cells(np.asarray(sums, np.float32), other.extent)

    def only_in(self, tiles: NDArray[np.bool_]) -> Cells:
        size = self.sums.shape[1::-1]
        is_kept = cv2.resize(tiles.astype(np.float32), size, interpolation=cv2.INTER_NEAREST)
        return Cells(np.asarray(self.sums * is_kept[..., None], np.float32), self.extent)


def blurred(values: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma), np.float32)


def sharpened(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """For enlarging to the frame. Softening and enlarging each take some of a narrow band."""
    return values + np.float32(SHARPENING) * (values - blurred(values, 1.0))


def tile_means(values: NDArray[np.float32], tile: int = TILE) -> NDArray[np.float32]:
    across, down = (max(1, round(side / tile)) for side in values.shape[1::-1])
    return np.asarray(cv2.resize(values, (across, down), interpolation=cv2.INTER_AREA), np.float32)


def lengths(colors: Colors) -> NDArray[np.float32]:
    """Several times faster than a norm along so short an axis."""
    return np.sqrt(np.square(colors) @ np.ones(3, np.float32))


def middle_of(values: NDArray[np.float32]) -> float:
    """The median, quickly, and 0 of nothing."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0

"""Traces labels and borders at a frame's full size, from a coarse grid of its pixels: its pins."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, Pixels, blend, from_unit, ramp, to_unit

# In pins from the nearest steady one: where its color begins to count less, and where not at all.
REACH = (1.5, 2.2)
STROKE_REACH = 3  # Times as far from a pin on a thin stroke, since pins miss most of a text.
DEEP = 2.1  # In pins. What is further than this from any that flickers is steady as a whole.
UNLIKE = (30 / LEVELS, 70 / LEVELS)  # A pixel this far from a steady color is less, or not, of it.
# How much of the way from the picture's color to the label's makes a pixel begin to be the
# label's, and wholly so.
LABELS_OWN = (0.45, 0.7)


def pins_of(frame: Pixels, size: tuple[int, ...]) -> Pixels:
    """Single pixels, since an average would mix a thin stroke with the picture behind it."""
    return np.atleast_3d(cv2.resize(frame, size[1::-1], interpolation=cv2.INTER_NEAREST))


class SteadyParts(NamedTuple):
    """A frame as it was, where it is steady throughout, and the pixels that are partly so."""

    old: Pixels
    inside: NDArray[np.uint8]
    rim: NDArray[np.intp]
    shares: NDArray[np.float32]

    @classmethod
    def of(cls, frame: Pixels, is_steady: NDArray[np.bool_], contrast: float) -> SteadyParts:
        pins = to_unit(pins_of(frame, is_steady.shape)[..., :3])
        to_steady, steady_colors = nearest_among(is_steady, pins)
        is_inside = distances_to(~is_steady) > DEEP
        is_thin = is_steady & (distances_to(is_inside) > 2 * DEEP)
        nearness = ramp(np.minimum(to_steady, distances_to(is_thin) / STROKE_REACH), *REACH[::-1])
        # A pin beside a steady one may well be on the label too, and only noisy.
        picture_colors = cv2.medianBlur(nearest_among(to_steady > REACH[0], pins)[1], 5)
        inside, is_rim = (
            pins_of(part.astype(np.uint8), frame.shape)[..., 0]
            for part in (is_inside, (nearness > 0) & ~is_inside)
        )
        rim = np.flatnonzero(is_rim.view(bool))
        colors = to_unit(frame.reshape(-1, frame.shape[2]).take(rim, 0)[:, :3])
        corners = pins_around(rim, frame.shape, is_steady.shape)
        off_steady, off_picture = (
            least_gaps(colors, keys, corners) / np.float32(contrast)
            for keys in (steady_colors, picture_colors)
        )
        shares = ramp((off_picture + 1e-6) / (off_picture + off_steady + 1e-6), *LABELS_OWN)
        shares *= ramp(off_steady, *UNLIKE[::-1]) * nearness.take(corners[0])
        return cls(frame.copy(), inside, rim[shares > 0], shares[shares > 0])

    def restore_in(self, frame: Pixels) -> None:
        cv2.copyTo(self.old, self.inside, frame)
        new, old = (pixels.reshape(-1, frame.shape[2]) for pixels in (frame, self.old))
        mixed = blend(to_unit(new[self.rim]), to_unit(old[self.rim]), self.shares[:, None])
        new[self.rim] = from_unit(mixed, frame.dtype)


def distances_to(is_chosen: NDArray[np.bool_]) -> Pixels:
    return cv2.distanceTransform((~is_chosen).astype(np.uint8), cv2.DIST_L2, 5).clip(max=1e6)


def nearest_among(is_chosen: NDArray[np.bool_], pins: Colors) -> tuple[Pixels, Colors]:
    """For each pin, the distance to the nearest chosen one, and that one's color."""
    distances, labels = cv2.distanceTransformWithLabels(
        (~is_chosen).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    labels = labels.astype(np.intp)
    colors = np.zeros((labels.max() + 1, 3), np.float32)
    colors[labels[is_chosen]] = pins[is_chosen]
    return distances, colors.take(labels, 0)


def pins_around(
    pixels: NDArray[np.intp], shape: tuple[int, ...], grid: tuple[int, ...]
) -> list[NDArray[np.intp]]:
    """The four at the corners of each pixel's square. Both are numbered row by row."""
    rows, columns = np.divmod(pixels, shape[1])
    top, left = rows * grid[0] // shape[0], columns * grid[1] // shape[1]
    bottom, right = np.minimum(top + 1, grid[0] - 1), np.minimum(left + 1, grid[1] - 1)
    return [row * grid[1] + column for row, column in product((top, bottom), (left, right))]


def least_gaps(
    colors: Colors, keys: Pixels, corners: list[NDArray[np.intp]]
) -> NDArray[np.float32]:
    ones = np.ones(3, np.float32)
    squares = [np.square(colors - keys.reshape(-1, 3).take(corner, 0)) @ ones for corner in corners]
    return np.asarray(np.sqrt(np.min(squares, 0)), np.float32)

"""Tells by their fine detail where two frames show the same things, whatever their light."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, ramp
from palette_bary.color.palette import LUMA
from palette_bary.fitting.in_time.cells import Cells, Plane, blurred, middle_of, tile_means

DETAIL = 1.0  # In cells: the blur that takes the detail away, and leaves outlines and light.
FLOOR = 0.1  # Added to a tone, so that noise in the dark is no detail.
FAINTEST = 0.4 / LEVELS  # A tile's detail must be stronger than this, or it may be noise.
ALIKE = 0.75  # The likeness from which a tile shows the same thing in both frames.
UNMOVED = 0.95  # That from which nothing in it has moved enough to change its color.
CLEARLY_LESS = 0.85  # Any warp lowers the unlikeness a little, since it blurs the noise.
OUTNUMBERING = 2  # Times the tiles against it, since a subject may have half of all the detail.
ROUGH = (2.0, 4.0)  # Times the usual detail of a change: where it begins to be motion, and is.
FEWEST_TILES = 6  # With detail, for textures to say anything.


class TextureMatch(NamedTuple):
    """For each tile.

    Attributes:
        is_shared: Whether both frames show all of it.
        has_detail: Whether it is shared, and either has some there.
        likeness: The correlation of their details.
    """

    is_shared: NDArray[np.bool_]
    has_detail: NDArray[np.bool_]
    likeness: Plane

    @property
    def share_alike(self) -> float | None:
        """Of the tiles with detail. None if there are too few."""
        is_alike = self.likeness[self.has_detail] > ALIKE
        return float(is_alike.mean()) if len(is_alike) >= FEWEST_TILES else None

    def is_better_than(self, other: TextureMatch) -> bool:
        """In most tiles, so that a subject has no more say than its size gives it."""
        tiles = self.has_detail & other.has_detail
        if not tiles.any():
            return bool(self.has_detail.any())
        own, others = 1 - self.likeness[tiles], 1 - other.likeness[tiles]
        better, worse = np.mean(own < CLEARLY_LESS * others), np.mean(others < CLEARLY_LESS * own)
        return bool(better >= max(0.5, OUTNUMBERING * worse))

    @property
    def has_stayed(self) -> NDArray[np.bool_]:
        """A plain tile can't tell, so it goes by its neighbors."""
        has_moved = self.has_detail & (self.likeness < UNMOVED)
        is_near_motion = cv2.dilate(has_moved.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        return self.is_shared & ~np.where(self.has_detail, has_moved, is_near_motion)


def match_textures(first: Cells, second: Cells) -> TextureMatch:
    """They are on one grid."""
    shared = (first.is_known & second.is_known).astype(np.float32)
    old, new = detail_in(first, shared), detail_in(second, shared)
    old_energy, new_energy = tile_means(old * old), tile_means(new * new)
    is_shared = tile_means(shared) > 0.7
    has_detail = is_shared & (np.maximum(old_energy, new_energy) > FAINTEST**2)
    likeness = tile_means(old * new) / (np.sqrt(old_energy * new_energy) + np.float32(1e-9))
    return TextureMatch(is_shared, has_detail, likeness)


def smooth_share(changes: Plane) -> Plane:
    """0 around changes with fine detail, which light has not. Strong flicker can't hide those."""
    detail = changes
    for size in ((5, 1), (1, 5)):  # In turn, which leaves nothing of a band.
        detail = detail - cv2.blur(detail, size)
    sizes = np.asarray(cv2.blur(np.abs(detail), (5, 5)), np.float32)
    return ramp(sizes / max(middle_of(sizes[::2, ::2].ravel()), FAINTEST), *ROUGH[::-1])


def detail_in(cells: Cells, shared: Plane) -> Plane:
    """Without what whole rows or columns have in common, which is bands and borders."""
    # As a logarithm, since a band multiplies. Middle tones keep their scale.
    tones = np.log(np.maximum(cells.colors @ LUMA, 0) + np.float32(FLOOR)) / 2 * shared
    detail = tones - blurred(tones, DETAIL) / (blurred(shared, DETAIL) + np.float32(1e-6))
    for axis in (0, 1):
        detail = (detail - np.median(detail * shared, axis, keepdims=True)) * shared
    return detail

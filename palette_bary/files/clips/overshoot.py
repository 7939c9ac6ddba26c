"""Carries colors outside the RGB cube, such as a camera's superwhites, through a LUT.

A LUT ends at the cube's faces, so it is continued past them in a straight line.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, Pixels, blend, highest_channel, to_unit
from palette_bary.color.lut import Lut

# The line's slope is measured this far into the cube, since many maps go flat just before white.
REACH = np.float32(0.25)
ROUNDING = 1e-6  # What float32 makes of a color on a face.
STILL_ON_FACE = 1 / LEVELS  # A value that has moved less is as white, or as black, as it was.


@dataclass(frozen=True)
class Overshoot:
    """Which pixels are outside the cube, the nearest colors inside, and how far off they are."""

    places: NDArray[np.intp]
    inside: Colors
    excess: Colors

    @classmethod
    def cut_from(cls, pixels: Colors) -> Overshoot:
        """The contiguous RGBA pixels are clipped in place."""
        is_inside = cv2.inRange(pixels, np.full(4, -ROUNDING), np.full(4, 1 + ROUNDING))
        places = np.flatnonzero(is_inside == 0)
        outside = pixels.reshape(-1, 4)[places, :3]
        pixels.clip(0, 1, out=pixels)
        inside = outside.clip(0, 1)
        return cls(places, inside, outside - inside)

    def add_to(self, pixels: Colors, lut: Lut, amount: Pixels | None) -> None:
        """To the same pixels, once they have gone through the LUT by this amount."""
        if not len(self.places):
            return
        distance = np.maximum(highest_channel(np.abs(self.excess)), ROUNDING)[:, None]
        further_in = self.inside - REACH * self.excess / distance
        slope = (lut(self.inside).clip(0, 1) - lut(further_in).clip(0, 1)) / REACH
        # A color that ended up further out than it was would be lost to the top code.
        slope /= np.maximum(highest_channel(np.abs(slope)), 1)[:, None]
        excess = slope * distance
        if amount is not None:
            excess = blend(self.excess, excess, to_unit(amount.reshape(-1, 1)[self.places]))
        pixels.reshape(-1, 4)[self.places, :3] += excess

    def add_unseen_to(self, pixels: Colors) -> None:
        """Only where the pixels are still on the cube's face, so that no player shows it.

        A map that differs from frame to frame would bring it into view in some, and that flickers.
        """
        flat = pixels.reshape(-1, 4)
        is_on_face = np.abs(flat[self.places, :3] - self.inside) < STILL_ON_FACE
        flat[self.places, :3] += self.excess * is_on_face

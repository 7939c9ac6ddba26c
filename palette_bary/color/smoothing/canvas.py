"""A frame and its LUT, seen as tiles: evenly spaced in lightness, with white at 1."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import DTypeLike, NDArray

from palette_bary.color.arrays import Pixels, blend, from_unit, to_unit, white_of
from palette_bary.color.baking import SHAPER_GAMMA
from palette_bary.color.lut import Lut
from palette_bary.color.smoothing.bands import Tile
from palette_bary.color.smoothing.regions import Region

DEPTHS = {"B": cv2.CV_8U, "H": cv2.CV_16U, "f": cv2.CV_32F}


def converted(values: Pixels, scale: float, dtype: DTypeLike) -> Pixels:
    """One call that scales, rounds and clips."""
    return cv2.addWeighted(values, scale, values, 0, 0, dtype=DEPTHS[np.dtype(dtype).char])


@dataclass(frozen=True)
class Canvas:
    """For a contiguous RGB or RGBA frame.

    Attributes:
        visible: False for the pixels that must not affect others. None if there are none.
        amount: How much of its change each pixel gets, as uint8.
        full_scales: The values that stand for white before the LUT, and after it.
        is_linear: Whether the values are proportional to light.
    """

    frame: Pixels
    lut: Lut
    visible: NDArray[np.bool_] | None = None
    amount: Pixels | None = None
    full_scales: tuple[float, float] = (1.0, 1.0)
    is_linear: bool = False

    @property
    def has_holes(self) -> bool:
        return self.visible is not None

    def read(self, region: Region) -> Tile:
        pixels = self.frame[region]
        if pixels.shape[2] == 3:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
        tile = converted(pixels, 1 / (white_of(pixels.dtype) * self.full_scales[0]), np.float32)
        tile = self._raised(tile, 1 / SHAPER_GAMMA)
        if self.visible is not None:
            tile[..., 3] = 1
            tile *= self.visible[region][..., None]
        return tile

    def mapped(self, tile: Tile) -> Tile:
        """The tile itself may be overwritten."""
        old_scale, new_scale = self.full_scales
        stored = self._raised(tile, SHAPER_GAMMA)
        result = stored if old_scale == 1 else stored * np.float32(old_scale)
        self.lut.apply(result)
        result = self._raised(result if new_scale == 1 else result / new_scale, 1 / SHAPER_GAMMA)
        if self.has_holes:
            result[..., 3] = tile[..., 3]
        return result

    def pixels_for(self, tile: Tile, place: Region) -> Pixels:
        """What the frame is to have at this place."""
        old, values = self.frame[place], self._raised(tile, SHAPER_GAMMA)
        if old.dtype.kind == "f":
            values = values.clip(0, 1 / self.full_scales[1])
        new = converted(values, white_of(old.dtype) * self.full_scales[1], old.dtype)
        if old.shape[2] == 3:
            new = cv2.cvtColor(new, cv2.COLOR_RGBA2RGB)
        else:
            cv2.mixChannels([old], [new], [3, 3])  # Alpha stays as it is.
        if self.amount is None:
            return new
        share = to_unit(self.amount[place])[..., None]
        return from_unit(blend(to_unit(old), to_unit(new), share), old.dtype)

    def _raised(self, tile: Tile, power: float) -> Tile:
        return np.maximum(tile, 0) ** power if self.is_linear else tile

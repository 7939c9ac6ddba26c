"""Images that a program gives as arrays, and gets back as arrays of their type and shape."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palette_bary.color.arrays import Pixels
from palette_bary.errors import UsageError

ROUNDING = 1e-3  # How far floating-point values may stray beyond 0 and 1.


def as_pixel_list(images: Any) -> list[Pixels]:
    is_one_image = isinstance(images, np.ndarray) and images.ndim < 4 and images.shape[-1] <= 4
    if not len(images) or is_one_image:
        raise UsageError("give a list of one or more images")
    return [as_pixels(image) for image in images]


def as_pixels(image: ArrayLike) -> Pixels:
    pixels = np.asarray(image)
    if pixels.ndim not in (2, 3) or not pixels.size or np.atleast_3d(pixels).shape[2] > 4:
        raise UsageError(
            f"an image must be (height, width) or (height, width, 1 to 4), not {pixels.shape}"
        )
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    if pixels.dtype.kind != "f":
        raise UsageError(f"an image must be uint8, uint16 or floating point, not {pixels.dtype}")
    if not (pixels.min() > -ROUNDING and pixels.max() < 1 + ROUNDING):
        raise UsageError(
            f"a floating-point image must be from 0 to 1, not {pixels.min()} to {pixels.max()}"
        )
    return pixels.astype(np.float32, copy=False)


def like(image: ArrayLike, result: Pixels) -> Pixels:
    """Gray stays RGB if it has gained color."""
    given = np.asarray(image)
    pixels = result.astype(given.dtype, copy=False)
    return pixels.reshape(given.shape) if pixels.size == given.size else pixels

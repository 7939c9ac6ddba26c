"""An image at the size that the model sees. A worker makes it, and needs no model for that."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.fitting.overlaps.views import Places
from palette_bary.fitting.subject.model import PATCH_SIDE

# About so many an image at each effort, whatever its shape. The model's time grows with them, and
# so does the number of views in which a small subject is found.
PATCH_COUNTS = {"fast": 256, "normal": 576, "best": 576}


class Glimpse(NamedTuple):
    """The part of an image that counts, in whole patches.

    Attributes:
        colors: Of the pixels that count. `shown` is their share, (height, width, 1).
        corner, cell_size: Its top left in the image, and a patch's width and height, as places.
    """

    colors: Colors
    shown: NDArray[np.float32]
    corner: Places
    cell_size: Places


def glimpse_of(colors: Colors, counts: NDArray[np.bool_], patch_count: int) -> Glimpse | None:
    """From an upright image with white at 1, and which of its pixels count. None if too few do."""
    left, top, width, height = cv2.boundingRect(counts.astype(np.uint8))
    if min(width, height) < PATCH_SIDE:
        return None
    rows = int(np.clip(round((patch_count * height / width) ** 0.5), 1, patch_count))
    columns = round(patch_count / rows)
    box, size = (
        np.s_[top : top + height, left : left + width],
        (columns * PATCH_SIDE, rows * PATCH_SIDE),
    )
    way = cv2.INTER_AREA if size[0] < width else cv2.INTER_LINEAR
    sums = cv2.resize(np.where(counts[box][..., None], colors[box], 0), size, interpolation=way)
    shown = cv2.resize(counts[box].astype(np.float32), size, interpolation=way)[..., None]
    frame = np.array(counts.shape[::-1])
    pixels_a_place = np.hypot(*frame) / 2
    return Glimpse(
        colors=(sums / np.maximum(shown, 1e-6)).astype(np.float32),
        shown=shown.astype(np.float32),
        corner=((left, top) - frame / 2) / pixels_a_place,
        cell_size=np.array([width / columns, height / rows]) / pixels_a_place,
    )

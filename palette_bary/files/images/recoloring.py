"""Runs a picture through a LUT, keeping it indexed or gray where the result allows."""

import numpy as np

from palette_bary.color.arrays import Pixels, strips, white_of
from palette_bary.color.lut import Lut
from palette_bary.files.images.picture import Picture


def recolor(picture: Picture, lut: Lut, amount: Pixels | float = 1.0) -> None:
    """`amount` is how much of the change is made: one number, or a mask in stored orientation."""

    def amounts(pixels: Pixels) -> Pixels | None:
        if isinstance(amount, np.ndarray):
            return amount
        return None if amount == 1 else np.broadcast_to(np.float32(amount), pixels.shape[:2])

    picture.changed = True
    if isinstance(amount, np.ndarray):
        picture.palette = None
    if picture.palette is not None:
        lut.recolor(picture.palette, amounts(picture.palette))
    was_gray = picture.is_gray
    picture.widen_gray()
    for frame in picture.frames:
        no_data = None if picture.valid is None else frame[~picture.valid]
        lut.recolor(frame, amounts(frame))
        if picture.valid is not None:
            frame[~picture.valid] = no_data
    if was_gray and all(map(looks_gray, picture.frames)):
        picture.frames = [
            frame.take([1, 3][: frame.shape[2] - 2], axis=2) for frame in picture.frames
        ]
    elif was_gray:
        picture.notes.append("gray became RGB, because its new palette has color")
        if picture.metadata.icc and picture.metadata.icc[16:20] == b"GRAY":
            picture.metadata.icc = picture.space.icc


def looks_gray(pixels: Pixels) -> bool:
    """Whether the channels differ by no more than rounding at 8 bits could make them."""
    tolerance = white_of(pixels.dtype) / 255
    return all(
        np.abs(pixels[rows, :, 0:3:2].astype(np.float32) - pixels[rows, :, 1:2]).max() <= tolerance
        for rows in strips(pixels)
    )

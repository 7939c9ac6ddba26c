"""Runs a picture through a LUT, keeping it indexed or gray where the result allows."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Pixels, strips, white_of
from palette_bary.color.lut import Lut
from palette_bary.files.images.picture import Picture


@dataclass(frozen=True)
class Recoloring:
    """A LUT, and how pixels are to go through it.

    Attributes:
        full_scales: The values that stand for white before it, and after it.
        smooth: Whether faint detail is kept from growing.
        keep: The ends that it leaves alone, which smoothing must then do too.
    """

    lut: Lut
    full_scales: tuple[float, float] = (1.0, 1.0)
    smooth: bool = False
    keep: Collection[str] = ()


def recolor(picture: Picture, how: Recoloring, amount: Pixels | None = None) -> None:
    """`amount` is how much of the change is made, as a mask in stored orientation."""
    picture.changed = True
    # Smoothing makes colors that no index has.
    smooth = how.smooth and picture.palette is None
    if amount is not None:
        picture.palette = None
    if picture.palette is not None:
        how.lut.recolor(picture.palette)
    was_gray = picture.is_gray
    picture.widen_gray()
    for frame in picture.frames:
        no_data = None if picture.valid is None else frame[~picture.valid]
        if smooth:
            smooth_frame(frame, picture, how, amount)
        else:
            how.lut.recolor(frame, amount)
        if picture.valid is not None:
            frame[~picture.valid] = no_data
    if was_gray and all(looks_gray(frame, how.full_scales[1]) for frame in picture.frames):
        picture.frames = [
            frame.take([1, 3][: frame.shape[2] - 2], axis=2) for frame in picture.frames
        ]
    elif was_gray:
        picture.notes.append("gray became RGB, because its new palette has color")
        if picture.metadata.icc and picture.metadata.icc[16:20] == b"GRAY":
            picture.metadata.icc = picture.space.icc


def smooth_frame(frame: Pixels, picture: Picture, how: Recoloring, amount: Pixels | None) -> None:
    # Only here, so that the commands which never smooth don't wait for OpenCV.
    from palette_bary.color.smoothing.canvas import Canvas
    from palette_bary.color.smoothing.recoloring import recolor_smoothly

    visible = visible_in([frame[..., 3] if picture.has_alpha else None, picture.valid, amount])
    canvas = Canvas(frame, how.lut, visible, amount, how.full_scales, picture.space.is_linear)
    recolor_smoothly(canvas, how.keep)


def visible_in(layers: list[Pixels | None]) -> NDArray[np.bool_] | None:
    """Where no layer is 0. None if that is everywhere."""
    visible = None
    for layer in layers:
        if layer is not None and not layer.all():
            visible = layer > 0 if visible is None else visible & (layer > 0)
    return visible


def looks_gray(pixels: Pixels, full_scale: float) -> bool:
    """Whether the channels differ by no more than rounding at 8 bits could make them."""
    tolerance = max(white_of(pixels.dtype) * full_scale / LEVELS, pixels.dtype.kind != "f")
    return all(
        np.abs(pixels[rows, :, 0:3:2].astype(np.float32) - pixels[rows, :, 1:2]).max() <= tolerance
        for rows in strips(pixels)
    )

"""Data that fill little of their type's range, such as 12 bits in 16.

Their *full scale* is the value, from 0 to 1, that stands for white. They are read as if they had
been scaled up, so whatever is fitted or measured has white at 1.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Pixels, from_unit, highest_channel, strips, to_unit

USUAL_BITS = (8, 10, 12, 14, 16)
STRAY_SHARE = 0.001  # Of a frame's pixels: enough for stuck ones, or a stuck column.


class Scale(NamedTuple):
    """An image's full scale as it is read and as it is written.

    A declared one is also a limit. A guessed one is not, and values may lie beyond it.
    """

    read: float = 1.0
    written: float = 1.0
    is_declared: bool = False


FULL_RANGE = Scale()


@dataclass(frozen=True)
class FullScale:
    """For the 16-bit files that declare no depth.

    Attributes:
        bits: The depth that the inputs were taken to have.
        output_bits: That of their outputs, and of the targets.
    """

    bits: int
    output_bits: int


class Reach(NamedTuple):
    """The fewest bits that hold nearly all of some values, and those that hold them all."""

    usual: int = USUAL_BITS[0]
    highest: int = USUAL_BITS[0]

    def joined(self, other: Reach) -> Reach:
        return Reach(max(self.usual, other.usual), max(self.highest, other.highest))


def full_scale_at(bits: int) -> float:
    return float(2**bits - 1) / 65535


def reach_of(colors: Pixels, counts: NDArray[np.bool_] | None) -> Reach:
    """Of a frame's color channels, at the pixels that count."""
    pixels_by_bits = np.zeros(17, np.int64)
    for rows in strips(colors):
        brightest = highest_channel(colors[rows]) if colors.shape[2] == 3 else colors[rows, :, 0]
        if brightest.dtype != np.uint16:
            brightest = from_unit(brightest, np.uint16)
        _, bits = np.frexp(brightest if counts is None else brightest[counts[rows]])
        pixels_by_bits += np.bincount(bits.ravel(), minlength=17)
    total = pixels_by_bits.sum()
    beyond = total - pixels_by_bits.cumsum()
    usual = next(bits for bits in range(8, 17) if beyond[bits] <= STRAY_SHARE * total)
    return Reach(usual, next(bits for bits in range(8, 17) if not beyond[bits]))


def usual_bits_holding(bits: int) -> int:
    return next(usual for usual in USUAL_BITS if usual >= bits)


@contextmanager
def continued_beyond(frame: Pixels, full_scale: float) -> Iterator[None]:
    """Around a change in place that ends at the full scale: what is brighter gets the gain there.

    The frame is RGB or RGBA. Without this, a bright spot in dim data would be flattened.
    """
    if full_scale == 1:
        yield
        return
    top = from_unit(np.array(full_scale, np.float32), frame.dtype).item()
    colors = frame[..., :3]
    beyond = np.nonzero(colors > top)
    ratios = to_unit(colors[beyond]) / np.float32(full_scale)
    colors[beyond] = top
    yield
    colors[beyond] = from_unit(to_unit(colors[beyond]) * ratios, frame.dtype)

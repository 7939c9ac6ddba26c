"""A cloud of colors, and what can be read off it."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors, from_unit
from palette_bary.color.layout import Layout

POINTS = 1 << 15  # The colors in a palette.
LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)  # Rec. 709's weights.


@dataclass(frozen=True, eq=False)
class Palette:
    """POINTS working-space colors of equal weight, ordered so that any stride is a fair sample.

    Attributes:
        undiscounted: The same with its blown and crushed pixels in full, if they are not here.
        pixels: How many it stands for.
        layout: That of its picture, if it has one picture.
    """

    colors: Colors
    undiscounted: Palette | None = None
    pixels: float = math.inf
    layout: Layout | None = None

    @property
    def in_full(self) -> Palette:
        return self.undiscounted or self

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.colors.data).digest()


def fewer(colors: Colors, count: int) -> Colors:
    """A fair sample of a palette's colors: `count` of them, if that divides their number."""
    stride = max(1, len(colors) // count)
    return colors[stride // 2 :: stride]


def is_gray(colors: Colors) -> bool:
    return bool(np.abs(colors[..., ::2] - colors[..., 1:2]).max() * LEVELS < 0.5)


def swatches(colors: Colors) -> tuple[str, ...]:
    """Eight hex colors that each stand for an eighth of the cloud, from dark to light."""
    few = colors[:: max(1, len(colors) // 1024)]
    few = few[: len(few) // 8 * 8]
    bands = few[np.argsort(few @ LUMA)].reshape(4, -1, 3)
    chroma = bands - (bands @ LUMA)[..., None]
    chroma -= chroma.mean(1, keepdims=True)
    axes = np.linalg.eigh(chroma.mT @ chroma)[1][..., -1]
    axes *= np.where(axes @ [1, 0.3, -1] < 0, -1, 1)[:, None]  # Cool first, then warm.
    in_order = np.take_along_axis(bands, np.argsort(chroma @ axes[..., None], 1), 1)
    means = from_unit(in_order.reshape(8, -1, 3).mean(1), np.uint8)
    return tuple("#" + bytes(mean).hex() for mean in means)


def arranged(colors: Colors) -> Colors:
    """POINTS colors as a smooth (128, 256) picture.

    It runs from dark to light across. Down it, four bands from magenta to green each sweep between
    cool and warm, in turn one way and the other.
    """
    warmth = np.array([1, 0, -1], np.float32)
    greenness = np.array([-0.5, 1, -0.5], np.float32)

    def sort(cells: Colors, direction: Colors) -> Colors:
        return np.take_along_axis(cells, np.argsort(cells @ direction)[..., None], -2)

    columns = sort(colors, LUMA).reshape(256, 128, 3)
    bands = sort(sort(columns, greenness).reshape(256, 4, 32, 3), warmth)
    bands[:, 1::2] = bands[:, 1::2, ::-1]
    return bands.reshape(256, 128, 3).transpose(1, 0, 2)

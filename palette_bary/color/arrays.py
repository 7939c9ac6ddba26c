"""The array types of colors and pixels, and conversions between sample depths."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Colors = NDArray[np.float32]
"""(..., 3), with 1 as white."""

Pixels = NDArray[Any]
"""(height, width, channels) of uint8, uint16 or float32."""

ColorMap = Callable[[Colors], Colors]

Range = tuple[tuple[float, ...], tuple[float, ...]]
"""The inputs, per channel, that a table's first and last entries stand for."""

UNIT: Range = ((0.0, 0.0, 0.0), (1.0, 1.0, 1.0))
LEVELS = 255  # Distances are reported in 8-bit levels.


def white_of(dtype: DTypeLike) -> int:
    return 256 ** np.dtype(dtype).itemsize - 1 if np.issubdtype(dtype, np.integer) else 1


def to_unit(values: Pixels) -> Colors:
    return np.divide(values, white_of(values.dtype), dtype=np.float32)


def from_unit(values: Colors, dtype: DTypeLike) -> Pixels:
    scaled = values.clip(0, 1) * white_of(dtype)
    return (np.rint(scaled) if np.issubdtype(dtype, np.integer) else scaled).astype(dtype)


def blend(old: Colors, new: Colors, share: float | NDArray[np.float32]) -> Colors:
    return old + (new - old) * share


def highest_channel(colors: Pixels) -> Pixels:
    """Several times faster than `max` along so short an axis."""
    return np.maximum(np.maximum(colors[..., 0], colors[..., 1]), colors[..., 2])


def ramp(values: Any, start: float, end: float) -> NDArray[np.float32]:
    """0 up to `start` and 1 from `end`, which may be the lower one, and smooth in between."""
    share = np.asarray((values - start) / (end - start), np.float32).clip(0, 1)
    return share * share * (3 - 2 * share)


def soft_limit(values: Any, limit: Any, knee: Any = 2 / 3) -> NDArray[Any]:
    """Sizes past this share of the limit bend toward it. Signs, or complex angles, stay."""
    free, size = knee * limit, np.abs(values)
    bent = free + (limit - free) * np.tanh((size - free) / (limit - free))
    return values * np.where(size > free, bent / np.maximum(size, free), 1).astype(np.float32)


def strips(pixels: Pixels, size: int = 1 << 16) -> Iterator[slice]:
    """Runs of rows that are small enough to stay in cache."""
    rows = max(1, size // pixels.shape[1])
    return (slice(top, top + rows) for top in range(0, len(pixels), rows))


def at_depth(pixels: Pixels, dtype: DTypeLike, white: int | None = None) -> Pixels:
    """Rescale integer pixels. Give `white` if theirs is not the type's largest value."""
    if pixels.dtype == dtype and white in (None, white_of(dtype)):
        return pixels
    table = np.arange(white_of(pixels.dtype) + 1, dtype=np.float32)
    return from_unit(table / np.float32(white or white_of(pixels.dtype)), dtype)[pixels]

"""A color lookup table as a value."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from palette_bary.color.arrays import UNIT, Colors, Pixels, Range, blend, from_unit, strips, to_unit
from palette_bary.color.lut_cache import LutCache

CACHED_PIXELS = 4_000_000  # From here on, a frame repeats its colors enough to repay a cache.


@lru_cache(8)
def grid(size: int) -> Colors:
    """The identity table: (size, size, size, 3), indexed by red, green and blue."""
    axis = np.linspace(0, 1, size, dtype=np.float32)
    nodes = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), -1)
    nodes.flags.writeable = False
    return nodes


@dataclass(frozen=True, eq=False)
class Lut:
    """An optional curve per channel, then a 3-D table with tetrahedral interpolation.

    Attributes:
        table: (size, size, size, 3), indexed by red, green and blue. May be None beside curves.
        curves: (length, 3).
        share: How much of the change is made.
    """

    table: Colors | None
    table_range: Range = UNIT
    curves: Colors | None = None
    curves_range: Range = UNIT
    share: float = 1.0

    def __call__(self, colors: Colors) -> Colors:
        """A fourth channel passes through."""
        result = np.array(colors, np.float32, order="C")
        self.apply(result)
        return result if self.share == 1 else blend(colors, result, self.share)

    def apply(self, values: Pixels) -> None:
        """All of the change, in place, to contiguous RGB or RGBA values."""
        processor = self._processor_for(values.dtype.char)
        (processor.applyRGBA if values.shape[-1] == 4 else processor.applyRGB)(values)

    def recolor(self, pixels: Pixels, amount: Pixels | None = None) -> None:
        """Change contiguous RGB or RGBA pixels in place, each by its `amount` if one is given."""
        is_packed = pixels.dtype == np.uint8 and pixels.shape[2] == 4
        apply: Callable[[Pixels], None] = self.apply
        if is_packed and pixels[..., 0].size >= CACHED_PIXELS:
            apply = partial(self._cache.apply, work_out=self.apply)
        for rows in strips(pixels):
            strip = pixels[rows]
            if amount is None and self.share == 1:
                apply(strip)
            else:
                old = to_unit(strip)
                apply(strip)
                share = self.share * (1 if amount is None else to_unit(amount[rows])[..., None])
                strip[:] = from_unit(blend(old, to_unit(strip), share), pixels.dtype)
        if pixels.dtype.kind == "f":
            pixels.clip(0, 1, out=pixels)

    @property
    def is_plain(self) -> bool:
        return self.curves is None and self.table_range == UNIT

    def __reduce__(self) -> tuple[type[Lut], tuple[object, ...]]:
        """Processors don't pickle, so a copy makes its own."""
        return Lut, (self.table, self.table_range, self.curves, self.curves_range, self.share)

    @cached_property
    def _cache(self) -> LutCache:
        return LutCache()

    @cached_property
    def _processor_for(self) -> Callable[[str], Any]:
        from palette_bary.color.processors import processors_of  # `inspect` has no need of it.

        return processors_of(self.curves, self.curves_range, self.table, self.table_range)

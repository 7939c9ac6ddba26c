"""A color lookup table as a value."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import PyOpenColorIO as ocio

from palette_bary.color.arrays import Colors, Pixels, from_unit, strips, to_unit

Range = tuple[tuple[float, ...], tuple[float, ...]]
"""The inputs, per channel, that a table's first and last entries stand for."""

UNIT: Range = ((0.0, 0.0, 0.0), (1.0, 1.0, 1.0))
BIT_DEPTHS = {"B": ocio.BIT_DEPTH_UINT8, "H": ocio.BIT_DEPTH_UINT16, "f": ocio.BIT_DEPTH_F32}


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
    """

    table: Colors | None
    table_range: Range = UNIT
    curves: Colors | None = None
    curves_range: Range = UNIT

    def __call__(self, colors: Colors) -> Colors:
        result = np.array(colors, np.float32, order="C")
        self._processor("f").applyRGB(result)
        return result

    def recolor(self, pixels: Pixels, amount: Pixels | None = None) -> None:
        """Change contiguous RGB or RGBA pixels in place, each by its `amount` if one is given."""
        processor = self._processor(pixels.dtype.char)
        apply = processor.applyRGBA if pixels.shape[2] == 4 else processor.applyRGB
        for rows in strips(pixels):
            strip = pixels[rows]
            if amount is None:
                apply(strip)
            else:
                old = to_unit(strip)
                apply(strip)
                change = to_unit(amount[rows])[..., None] * (to_unit(strip) - old)
                strip[:] = from_unit(old + change, pixels.dtype)
        if pixels.dtype.kind == "f":
            pixels.clip(0, 1, out=pixels)

    def resampled(self, size: int) -> Colors:
        """A plain table over 0..1 that does what the whole LUT does."""
        if self.table is not None and self.is_plain and len(self.table) == size:
            return self.table
        return self(grid(size))

    def weakened(self, strength: float) -> "Lut":
        """Part of the way from the identity. Only for a plain LUT."""
        assert self.table is not None and self.is_plain
        if strength == 1:
            return self
        nodes = grid(len(self.table))
        return replace(self, table=nodes + np.float32(strength) * (self.table - nodes))

    @property
    def is_plain(self) -> bool:
        return self.curves is None and self.table_range == UNIT

    def __reduce__(self) -> tuple[type["Lut"], tuple[object, ...]]:
        """Processors don't pickle, so a copy makes its own."""
        return Lut, (self.table, self.table_range, self.curves, self.curves_range)

    def _processor(self, type_code: str) -> ocio.CPUProcessor:
        depth = BIT_DEPTHS[type_code]  # OpenColorIO keeps each one that it has been asked for.
        return self._chain.getOptimizedCPUProcessor(depth, depth, ocio.OPTIMIZATION_LOSSLESS)

    @cached_property
    def _chain(self) -> ocio.Processor:
        steps = []
        if self.curves is not None:
            curves = ocio.Lut1DTransform(length=len(self.curves))
            curves.setData(np.ascontiguousarray(self.curves, np.float32).ravel())
            steps += [*rescaling(self.curves_range), curves]
        if self.table is not None:
            table = ocio.Lut3DTransform(
                gridSize=len(self.table), interpolation=ocio.INTERP_TETRAHEDRAL
            )
            table.setData(np.ascontiguousarray(self.table, np.float32).ravel())
            steps += [*rescaling(self.table_range), table]
        return ocio.Config.CreateRaw().getProcessor(ocio.GroupTransform(steps))


def rescaling(span: Range) -> list[ocio.Transform]:
    if span == UNIT:
        return []
    return [ocio.MatrixTransform.Fit(oldMin=(*span[0], 0), oldMax=(*span[1], 1))]

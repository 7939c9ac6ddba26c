"""A LUT as OpenColorIO runs it."""

from collections.abc import Callable
from functools import cache

import numpy as np
import PyOpenColorIO as ocio

from palette_bary.color.arrays import UNIT, Colors, Range

BIT_DEPTHS = {"B": ocio.BIT_DEPTH_UINT8, "H": ocio.BIT_DEPTH_UINT16, "f": ocio.BIT_DEPTH_F32}
CONFIG = ocio.Config.CreateRaw()
CONFIG.setProcessorCacheFlags(ocio.PROCESSOR_CACHE_OFF)  # It would hash and keep every table.


def processors_of(
    curves: Colors | None, curves_range: Range, table: Colors | None, table_range: Range
) -> Callable[[str], ocio.CPUProcessor]:
    """From NumPy's letter for a type to the processor for such values."""
    steps = []
    if curves is not None:
        shaper = ocio.Lut1DTransform(length=len(curves))
        shaper.setData(np.ascontiguousarray(curves, np.float32).ravel())
        steps += [*rescaling(curves_range), shaper]
    if table is not None:
        cube = ocio.Lut3DTransform(gridSize=len(table), interpolation=ocio.INTERP_TETRAHEDRAL)
        cube.setData(np.ascontiguousarray(table, np.float32).ravel())
        steps += [*rescaling(table_range), cube]
    chain = CONFIG.getProcessor(ocio.GroupTransform(steps))

    @cache
    def processor_for(type_code: str) -> ocio.CPUProcessor:
        depth = BIT_DEPTHS[type_code]
        return chain.getOptimizedCPUProcessor(depth, depth, ocio.OPTIMIZATION_LOSSLESS)

    return processor_for


def rescaling(span: Range) -> list[ocio.Transform]:
    if span == UNIT:
        return []
    return [ocio.MatrixTransform.Fit(oldMin=(*span[0], 0), oldMax=(*span[1], 1))]

"""A LUT as OpenColorIO runs it."""

import numpy as np
import PyOpenColorIO as ocio

from palette_bary.color.lut import UNIT, Lut, Range

BIT_DEPTHS = {"B": ocio.BIT_DEPTH_UINT8, "H": ocio.BIT_DEPTH_UINT16, "f": ocio.BIT_DEPTH_F32}
CONFIG = ocio.Config.CreateRaw()
CONFIG.setProcessorCacheFlags(ocio.PROCESSOR_CACHE_OFF)  # It would hash and keep every table.


class Processors:
    def __init__(self, lut: Lut) -> None:
        steps = []
        if lut.curves is not None:
            curves = ocio.Lut1DTransform(length=len(lut.curves))
            curves.setData(np.ascontiguousarray(lut.curves, np.float32).ravel())
            steps += [*rescaling(lut.curves_range), curves]
        if lut.table is not None:
            table = ocio.Lut3DTransform(
                gridSize=len(lut.table), interpolation=ocio.INTERP_TETRAHEDRAL
            )
            table.setData(np.ascontiguousarray(lut.table, np.float32).ravel())
            steps += [*rescaling(lut.table_range), table]
        self.chain = CONFIG.getProcessor(ocio.GroupTransform(steps))
        self.by_type: dict[str, ocio.CPUProcessor] = {}

    def for_type(self, type_code: str) -> ocio.CPUProcessor:
        if type_code not in self.by_type:
            depth = BIT_DEPTHS[type_code]
            self.by_type[type_code] = self.chain.getOptimizedCPUProcessor(
                depth, depth, ocio.OPTIMIZATION_LOSSLESS
            )
        return self.by_type[type_code]


def rescaling(span: Range) -> list[ocio.Transform]:
    if span == UNIT:
        return []
    return [ocio.MatrixTransform.Fit(oldMin=(*span[0], 0), oldMax=(*span[1], 1))]

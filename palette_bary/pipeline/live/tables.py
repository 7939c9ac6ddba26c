"""Small sRGB tables of a correction, which the page blends while a control moves.

With maps T_i to the palette at weights a, and S_j back from it, image i's map at weights w is
nearly T_i + sum_j (w_j - a_j) S_j(T_i).
"""

from dataclasses import replace

from palette_bary.color.arrays import Colors
from palette_bary.color.baking import bake
from palette_bary.color.fitted_map import COARSE_LUT, FittedMap
from palette_bary.color.lut import grid
from palette_bary.color.palette import fewer
from palette_bary.color.scales import FULL_RANGE
from palette_bary.color.spaces import SRGB
from palette_bary.pipeline.fit.correction import Correction

FORWARD_NODES, BACKWARD_NODES = COARSE_LUT, 17  # The way back only serves a passing blend.
BACKWARD_COLORS = 2048  # Enough to tell where the shared palette lies.


def forward_table(correction: Correction) -> Colors:
    """T_i, at full strength."""
    look = replace(correction.look, strength=1, smooth=False)
    how = replace(correction, look=look, scale=FULL_RANGE).recoloring(SRGB)
    return how.lut(grid(FORWARD_NODES)) if how else grid(2)


def backward_table(correction: Correction) -> Colors:
    """S_j, within the same limits on what may change."""
    forward = correction.fit.color_map
    if not isinstance(forward, FittedMap) or not forward.inverse:
        return grid(2)
    reached = forward.function(fewer(forward.colors, BACKWARD_COLORS))
    backward = FittedMap(forward.inverse, reached, forward.is_local, lut_size=BACKWARD_NODES)
    return bake(backward, replace(correction.look, strength=1), SRGB)(grid(BACKWARD_NODES))

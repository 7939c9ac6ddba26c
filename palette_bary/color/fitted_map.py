"""A fitted color map, as a value that pickles."""

from dataclasses import dataclass

from palette_bary.color.arrays import ColorMap, Colors
from palette_bary.color.local_light import LocalLight
from palette_bary.color.shading import Shading

COARSE_LUT, FINE_LUT = 33, 65  # Nodes a side: the two sizes that editors use.


@dataclass(frozen=True, eq=False)
class FittedMap:
    """A function of working-space colors, with white at 1 on both sides.

    Attributes:
        colors: The colors that it was fitted on.
        is_local: Whether it is only sound near those colors.
        shading: A change across the frame, which comes before the function.
        lut_size: The nodes along each side of a LUT that does it justice.
        local_light: For a frame of a sequence: its uneven flicker, and what never flickered.
        inverse: The way back, if it has one.
    """

    function: ColorMap
    colors: Colors
    is_local: bool = False
    shading: Shading | None = None
    lut_size: int = FINE_LUT
    local_light: LocalLight | None = None
    inverse: ColorMap | None = None

"""What a frame's correction does in some of its places and not in others."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors, blend
from palette_bary.color.look import Look
from palette_bary.color.palette import LUMA
from palette_bary.color.shading import response


def response_of(colors: Colors, shoulder: float) -> Colors:
    """What a gain of 1 adds. With a shoulder of 1 it fades toward white, as a camera's does."""
    return blend(colors, response(colors), shoulder) if shoulder else colors


@dataclass(frozen=True, eq=False)
class LocalLight:
    """Its maps cover the frame as displayed, at any size.

    Attributes:
        gains: (height, width, 3), with 0 for no change. They come before the map of colors.
        is_steady: For evenly spread pixels: whether they show something that is not to change.
    """

    gains: Colors | None = None
    shoulder: float = 0.0
    is_steady: NDArray[np.bool_] | None = None

    def on_cells(self, colors: Colors) -> Colors:
        """For colors on the grid of the gains."""
        if self.gains is None:
            return colors
        lit = colors + self.gains * response_of(colors, self.shoulder)
        return np.minimum(lit, np.maximum(colors, 1))

    def under(self, look: Look) -> LocalLight:
        if (gains := self.gains) is None:
            return self
        if look.only:
            tone = (gains @ LUMA)[..., None].repeat(3, 2)
            gains = tone if look.only == "tone" else gains - tone
        return replace(self, gains=gains * np.float32(look.strength))

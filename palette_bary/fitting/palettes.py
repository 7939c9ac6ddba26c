"""Makes the palette that the fitters take from any number of colors."""

import math

from palette_bary.color.arrays import Colors
from palette_bary.color.clipping import known_weights
from palette_bary.color.layout import Layout
from palette_bary.color.palette import POINTS, Palette
from palette_bary.color.sampling import reweighted
from palette_bary.transport.ordering import thin


def palette_from(colors: Colors, pixels: float = math.inf, layout: Layout | None = None) -> Palette:
    """The clipped ones are discounted."""
    whole = Palette(thin(colors, POINTS), None, pixels, layout)
    if (weights := known_weights(colors)) is None:
        return whole
    return Palette(thin(reweighted(colors, weights), POINTS), whole, pixels, layout)

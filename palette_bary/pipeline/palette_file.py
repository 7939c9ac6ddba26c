"""Saves a palette as an ordinary 16-bit image, whose pixels are the palette's points."""

import numpy as np

from palette_bary.color import spaces
from palette_bary.color.arrays import from_unit
from palette_bary.color.palette import Palette, arranged
from palette_bary.errors import UsageError
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Metadata, Picture
from palette_bary.files.writing import Output

ZOOM = 4
# A fit overshoots sRGB a little by itself. More than this comes from wide-gamut images.
OUTSIDE, OUTSIDE_SHARE = 0.06, 0.002


def save_palette(palette: Palette | None, output: Output | None) -> None:
    if not output:
        return
    if not palette:
        raise UsageError("there is no palette to save: every image is blank or all one color")
    colors = palette.colors
    is_wide = np.mean(np.abs(colors - 0.5).max(1) > 0.5 + OUTSIDE) > OUTSIDE_SHARE
    space = spaces.from_primaries(spaces.PROPHOTO, 1.8) if is_wide else spaces.SRGB
    stored = space.from_working(arranged(colors)).clip(0, palette.full_scale)
    pixels = from_unit(stored, np.uint16).repeat(ZOOM, 0).repeat(ZOOM, 1)
    output.write(encode(Picture("png", [pixels], space, Metadata(icc=space.icc))))

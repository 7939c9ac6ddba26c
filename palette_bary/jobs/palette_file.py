"""Saves a palette as an ordinary 16-bit image, whose pixels are the palette's points."""

from pathlib import Path

import numpy as np

from palette_bary.color import spaces
from palette_bary.color.arrays import Colors, from_unit
from palette_bary.color.palette import arranged
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Metadata, Picture
from palette_bary.files.writing import write_whole

ZOOM = 4
# A fit overshoots sRGB a little by itself. More than this comes from wide-gamut images.
OUTSIDE, OUTSIDE_SHARE = 0.06, 0.002


def save_palette(colors: Colors, path: Path) -> None:
    is_wide = np.mean(np.abs(colors - 0.5).max(1) > 0.5 + OUTSIDE) > OUTSIDE_SHARE
    space = spaces.from_primaries(spaces.PROPHOTO, 1.8) if is_wide else spaces.SRGB
    pixels = (
        from_unit(space.from_working(arranged(colors)), np.uint16).repeat(ZOOM, 0).repeat(ZOOM, 1)
    )
    write_whole(path, encode(Picture("png", [pixels], space, Metadata(icc=space.icc))))

"""Saves a palette as an ordinary 16-bit image, whose pixels are the palette's points."""

import numpy as np

from palette_bary.color import spaces
from palette_bary.color.arrays import from_unit
from palette_bary.color.palette import Palette, arranged
from palette_bary.color.scales import full_scale_at
from palette_bary.errors import UsageError
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Metadata, Picture
from palette_bary.pipeline.plan.planning import Plan

ZOOM = 4
# A fit overshoots sRGB a little by itself. More than this comes from wide-gamut images.
OUTSIDE, OUTSIDE_SHARE = 0.06, 0.002


def save_palette(palette: Palette | None, plan: Plan) -> None:
    """That of narrow data is in their counts, so that it gives others counts too."""
    if not (output := plan.saved_palette):
        return
    if not palette:
        raise UsageError("there is no palette to save: every image is blank or all one color")
    colors = palette.in_full.colors
    bits = plan.full_scales[0].output_bits if plan.full_scales else 16
    is_wide = np.mean(np.abs(colors - 0.5).max(1) > 0.5 + OUTSIDE) > OUTSIDE_SHARE
    space, icc = spaces.SRGB, None
    if bits == 16:  # Even sRGB gets its profile, so that a dark palette isn't taken for counts.
        space = spaces.from_primaries(spaces.PROPHOTO, 1.8) if is_wide else spaces.SRGB
        icc = space.icc or spaces.matrix_profile(spaces.BT709, None)
    stored = space.from_working(arranged(colors)).clip(0, 1) * np.float32(full_scale_at(bits))
    pixels = from_unit(stored, np.uint16).repeat(ZOOM, 0).repeat(ZOOM, 1)
    output.write(encode(Picture("png", [pixels], space, Metadata(icc=icc))))

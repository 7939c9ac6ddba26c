"""What only a TIFF can put back of a TIFF."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION

from palette_bary.color.arrays import Pixels
from palette_bary.files.metadata import exif


@dataclass
class Native:
    """The defaults are those of a new file.

    Attributes:
        gray_tagged_rgb: Whether RGB is tagged as gray with extra bands, as GDAL does at 16 bits.
        extra_bands: (height, width, count), the bands that are neither color nor alpha.
        extras_before_alpha: How many of those come before the alpha band.
        indices: (height, width), if the file is indexed.
        no_data: The sample value that stands for no data, or the index if the file is indexed.
        mask: The internal mask, True where there is data.
    """

    compression: int = COMPRESSION.ADOBE_DEFLATE
    predictor: bool = True
    planar: bool = False
    was_gray: bool = False
    gray_tagged_rgb: bool = False
    premultiplied: bool = False
    extra_bands: Pixels | None = None
    extras_before_alpha: int = 0
    indices: Pixels | None = None
    no_data: int | None = None
    mask: NDArray[np.bool_] | None = None
    photoshop_resources: exif.Entry | None = None

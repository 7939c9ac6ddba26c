"""What only a TIFF can put back of a TIFF."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE

from palette_bary.color.arrays import Pixels
from palette_bary.files.metadata import exif


@dataclass
class TiffNative:
    """The defaults are those of a new file.

    Attributes:
        packed_bits: The file's depth, if that is from 9 to 15. In memory, samples fill 16 bits.
        declared_bits: How many bits of its 16 the file says that it uses, if it says fewer.
        gray_tagged_rgb: Whether RGB is tagged as gray with extra bands, as GDAL does at 16 bits.
        band_order: For a color file, the band of red, green, blue, any alpha, and each extra band.
        extra_kinds: For a color file, what it calls each band after its tagged color.
        extra_bands: (height, width, count), the bands that are neither color nor alpha.
        indices: (height, width), if the file is indexed.
        no_data: The sample value that stands for no data, or the index if the file is indexed.
        no_data_color: The values, one for each band, that together stand for no data.
        mask: The internal mask, True where there is data.
    """

    compression: int = COMPRESSION.ADOBE_DEFLATE
    predictor: bool = True
    planar: bool = False
    packed_bits: int | None = None
    declared_bits: int | None = None
    was_gray: bool = False
    gray_tagged_rgb: bool = False
    premultiplied: bool = False
    band_order: list[int] = field(default_factory=list)
    extra_kinds: list[EXTRASAMPLE] = field(default_factory=list)
    extra_bands: Pixels | None = None
    indices: Pixels | None = None
    no_data: int | None = None
    no_data_color: list[int] | None = None
    mask: NDArray[np.bool_] | None = None
    photoshop_resources: exif.Entry | None = None

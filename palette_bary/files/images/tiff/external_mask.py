"""GDAL's `.msk`: a TIFF beside an image of any format, which is 0 where there is no data."""

import io
import re

import numpy as np
import tifffile
from numpy.typing import NDArray

from palette_bary.errors import FileError
from palette_bary.files.images.formats import MOST_PIXELS
from palette_bary.files.images.tiff import pages
from palette_bary.files.metadata.tiff_tags import Tag

# Without these, GDAL doesn't take the file for a mask.
FLAGS = re.compile(r'<Item name="INTERNAL_MASK_FLAGS_\d+">\d+</Item>')


def no_data_in(data: bytes, size: tuple[int, ...]) -> NDArray[np.bool_]:
    """Where every band is masked."""
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page = tiff.pages.first
        if pages.size_of(page) != size or pages.pixel_count(page) > MOST_PIXELS:
            raise FileError("its .msk file has another size than the image")
        return np.all(pages.decode(page, data) == 0, axis=2)


def bare(data: bytes) -> bytes:
    """The same mask, with nothing else that the file may hold."""
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page, result = tiff.pages.first, io.BytesIO()
        flags = "".join(FLAGS.findall(page.tags.valueof(Tag.GDAL_METADATA, "")))
        levels = pages.decode(page, data)
        tifffile.imwrite(
            result,
            levels if levels.shape[2] > 1 else levels[..., 0],
            photometric="minisblack",
            planarconfig="contig" if levels.shape[2] > 1 else None,
            compression="zlib",
            extratags=[(Tag.GDAL_METADATA, "s", 0, f"<GDALMetadata>{flags}</GDALMetadata>", True)],
            metadata=None,
            software=False,
        )
    return result.getvalue()

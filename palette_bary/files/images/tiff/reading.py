"""A TIFF file as a picture."""

import io
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from palette_bary.files.images.picture import Picture
from palette_bary.files.images.tiff import bands, depth, no_data, pages, tags
from palette_bary.files.images.tiff.native import TiffNative
from palette_bary.files.metadata import exif, gdal
from palette_bary.files.metadata.tiff_tags import Tag

KEPT_COMPRESSIONS = {
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.PACKBITS,
    COMPRESSION.ZSTD,
}
REDUCED_COPIES = "not carried over: its reduced copies"


def pixel_count(file: BinaryIO) -> int:
    with tifffile.TiffFile(file) as tiff:
        image, mask, _ = pages.find(tiff)
        return max(pages.pixel_count(page) for page in (image, mask) if page is not None)


def read(data: bytes, auxiliary: bytes | None = None) -> Picture:
    """`auxiliary` is the content of the `.aux.xml` beside the file."""
    native = TiffNative()
    picture = Picture("tiff", [], native=native)
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page, mask, has_other_pages = pages.find(tiff)
        tags.read(picture, exif.parse(data, page.offset))
        if mask is not None:
            native.mask = pages.decode(mask, data)[..., 0] != 0
            picture.leave_out(~native.mask)
        read_pixels(picture, page, data, page, auxiliary)
    picture.space = picture.metadata.space()
    if has_other_pages:
        picture.notes.append(REDUCED_COPIES)
    return picture


def read_pixels(
    picture: Picture, page: pages.Page, data: bytes, first: pages.Page, auxiliary: bytes | None
) -> None:
    """The pixels, and how they are stored. In a stack, the `first` page says what they mean."""
    native: TiffNative = picture.native
    native.packed_bits, native.declared_bits = depth.packed_bits(page), depth.declared_bits(first)
    facts = gdal.facts_in(first.tags.valueof(Tag.GDAL_METADATA), auxiliary)
    colors = bands.color_bands(page, picture.metadata.icc, facts)
    value, color = no_data.stored_values(page if Tag.GDAL_NO_DATA in page.tags else first, facts)
    samples = bands.full_range(page, pages.decode(page, data, fill=value or 0))
    if value is not None:
        values = bands.full_range(page, np.array([value], page.dtype))
        picture.leave_out(~no_data.differing(samples, dict.fromkeys(colors, values.item())))
        native.no_data = depth.as_counts(values, native.packed_bits).item()
    if color:
        values = bands.full_range(page, np.array(color, page.dtype))
        picture.leave_out(~no_data.differing(samples, dict(enumerate(values.tolist()))))
        native.no_data_color = depth.as_counts(values, native.packed_bits).tolist()
    if page.photometric == PHOTOMETRIC.PALETTE:
        bands.read_indexed(picture, page, samples[..., 0])
    else:
        bands.read_direct(picture, page, samples, colors)
    native.was_gray = picture.is_gray
    native.planar = page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1
    if native.packed_bits:  # tifffile can't compress these.
        native.compression = COMPRESSION.NONE
    elif page.compression in KEPT_COMPRESSIONS:
        native.compression, native.predictor = page.compression, page.predictor != 1

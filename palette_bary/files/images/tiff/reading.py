"""A TIFF file as a picture."""

import io
from typing import BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from palette_bary.files.images.picture import Picture
from palette_bary.files.images.tiff import bands, no_data, pages, tags
from palette_bary.files.images.tiff.native import Native
from palette_bary.files.metadata import exif

KEPT_COMPRESSIONS = {
    COMPRESSION.ADOBE_DEFLATE,
    COMPRESSION.NONE,
    COMPRESSION.LZW,
    COMPRESSION.PACKBITS,
    COMPRESSION.ZSTD,
}


def pixel_count(file: BinaryIO) -> int:
    with tifffile.TiffFile(file) as tiff:
        image, mask, _ = pages.find(tiff)
        return max(pages.pixel_count(page) for page in (image, mask) if page is not None)


def read(data: bytes) -> Picture:
    native = Native()
    picture = Picture("tiff", [], native=native)
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        page, mask, has_other_pages = pages.find(tiff)
        tags.read(picture, exif.parse(data, page.offset))
        if mask is not None:
            native.mask = pages.decode(mask, data)[..., 0] != 0
        read_pixels(picture, page, data)
    picture.space = picture.metadata.space()
    native.was_gray = picture.is_gray
    native.planar = page.planarconfig == PLANARCONFIG.SEPARATE and page.samplesperpixel > 1
    if page.compression in KEPT_COMPRESSIONS:
        native.compression, native.predictor = page.compression, page.predictor != 1
    if has_other_pages:
        picture.notes.append("not carried over: its reduced copies")
    return picture


def read_pixels(picture: Picture, page: pages.Page, data: bytes) -> None:
    native: Native = picture.native
    color_bands = bands.color_count(page, picture.metadata.icc)
    stored_no_data = no_data.stored_value(page)
    samples = bands.full_range(page, pages.decode(page, data, fill=stored_no_data or 0))
    if stored_no_data is not None:
        native.no_data = bands.full_range(page, np.array([stored_no_data], page.dtype)).item()
    picture.valid = no_data.valid_pixels(samples[..., :color_bands], native.no_data, native.mask)
    if page.photometric == PHOTOMETRIC.PALETTE:
        bands.read_indexed(picture, page, samples[..., 0])
    else:
        bands.read_direct(picture, page, samples, color_bands)

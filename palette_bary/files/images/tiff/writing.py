"""A picture as a TIFF file."""

import io
from dataclasses import replace
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, FILETYPE

from palette_bary.color.arrays import Pixels, white_of
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.tiff import bands, depth, no_data, tags
from palette_bary.files.images.tiff.native import TiffNative

Options = dict[str, Any]

PLAIN: Options = {"metadata": None, "software": False, "maxworkers": 1}


def write(picture: Picture, quality: int | None) -> bytes:
    native: TiffNative = picture.native or TiffNative()
    if native.indices is not None and picture.palette is not None:
        pixels = native.indices
        options: Options = {"photometric": "palette", "colormap": picture.palette[0].T}
    else:
        if native.indices is not None:  # An index means nothing in RGB, so a mask takes over.
            native = replace(native, no_data=None, mask=picture.valid)
        if native.no_data_color and native.was_gray != picture.is_gray:  # Its bands have changed.
            native = replace(native, no_data_color=None, mask=picture.valid)
        pixels, options = direct_pixels(picture, native)
    directory, file = tags.to_write(picture, native), io.BytesIO()
    with tifffile.TiffWriter(file, byteorder="<" if directory.order == "little" else ">") as tiff:
        write_page(tiff, pixels, {"resolution": picture.metadata.dpi} | coding_of(native) | options)
        if native.mask is not None:
            tiff.write(
                native.mask,
                photometric="mask",
                subfiletype=FILETYPE.MASK,
                compression=COMPRESSION.ADOBE_DEFLATE,
                **PLAIN,
            )
    return tags.added_to(file.getvalue(), directory, has_dpi=bool(picture.metadata.dpi))


def write_page(tiff: tifffile.TiffWriter, pixels: Pixels, options: Options) -> None:
    if not (bits := options["bitspersample"]):
        tiff.write(pixels, **options)
        return
    # Packed bits have no byte order, but tifffile would swap them for a big-endian file.
    planes = pixels if options.get("planarconfig") == "separate" else pixels[None]
    strips = (
        bytes(imagecodecs.packints_encode(plane.ravel(), bits, runlen=plane[0].size))
        for plane in planes
    )
    layout: Options = {"shape": pixels.shape, "dtype": pixels.dtype, "rowsperstrip": len(planes[0])}
    tiff.write(strips, **layout, **options)


def coding_of(native: TiffNative) -> Options:
    """tifffile's options for the depth and the compression."""
    options: Options = {
        "bitspersample": native.packed_bits,
        "compression": native.compression,
        "predictor": native.predictor and native.compression != COMPRESSION.NONE,
    }
    if native.compression == COMPRESSION.ADOBE_DEFLATE:
        options["compressionargs"] = {"level": 1}
    return options | PLAIN


def direct_pixels(picture: Picture, native: TiffNative) -> tuple[Pixels, Options]:
    """The array for tifffile, and the options that say what its bands are."""
    pixels, extra_kinds = bands.joined(picture, native)
    pixels = depth.as_counts(pixels, native.packed_bits)
    if picture.changed:
        keep_clear_of_no_data(pixels, picture, native)
    if pixels.shape[2] == 1:
        return pixels[..., 0], {"photometric": "minisblack"}
    options = {
        "photometric": "minisblack" if picture.is_gray or native.gray_tagged_rgb else "rgb",
        "extrasamples": extra_kinds,
        "planarconfig": "separate" if native.planar else "contig",
    }
    return np.moveaxis(pixels, 2, 0) if native.planar else pixels, options


def keep_clear_of_no_data(samples: Pixels, picture: Picture, native: TiffNative) -> None:
    white = 2**native.packed_bits - 1 if native.packed_bits else white_of(samples.dtype)
    color_bands = native.band_order[:3] or range(1 if picture.is_gray else 3)
    if native.no_data is not None:
        for band in color_bands:  # GDAL tests each band alone.
            no_data.avoid(samples, {band: native.no_data}, band, white, picture.valid)
    if native.no_data_color:
        color = dict(enumerate(native.no_data_color))
        no_data.avoid(samples, color, color_bands[0], white, picture.valid)

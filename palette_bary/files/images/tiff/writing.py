"""A picture as a TIFF file."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, FILETYPE

from palette_bary.color.arrays import Pixels
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.tiff import bands, no_data, tags
from palette_bary.files.images.tiff.native import Native

Options = dict[str, Any]


def write(picture: Picture, quality: int | None) -> bytes:
    native: Native = picture.native or Native()
    if native.indices is not None and picture.palette is not None:
        pixels = native.indices
        options: Options = {"photometric": "palette", "colormap": picture.palette[0].T}
    else:
        if native.indices is not None:  # An index means nothing in RGB, so a mask takes over.
            native = replace(native, no_data=None, mask=picture.valid)
        pixels, options = direct_pixels(picture, native)
    if native.compression == COMPRESSION.ADOBE_DEFLATE:
        options["compressionargs"] = {"level": 1}
    directory, file = tags.to_write(picture, native), io.BytesIO()
    plain: Options = {"metadata": None, "software": False, "maxworkers": 1}
    with tifffile.TiffWriter(file, byteorder="<" if directory.order == "little" else ">") as tiff:
        tiff.write(
            pixels,
            compression=native.compression,
            predictor=native.predictor and native.compression != COMPRESSION.NONE,
            resolution=picture.metadata.dpi,
            **plain,
            **options,
        )
        if native.mask is not None:
            tiff.write(
                native.mask,
                photometric="mask",
                subfiletype=FILETYPE.MASK,
                compression=COMPRESSION.ADOBE_DEFLATE,
                **plain,
            )
    return tags.added_to(file.getvalue(), directory, has_dpi=bool(picture.metadata.dpi))


def direct_pixels(picture: Picture, native: Native) -> tuple[Pixels, Options]:
    """The array for tifffile, and the options that say what its bands are."""
    pixels, extra_kinds = bands.joined(picture, native)
    if native.no_data is not None and picture.changed:
        no_data.avoid(pixels[..., : 1 if picture.is_gray else 3], native.no_data, picture.valid)
    if pixels.shape[2] == 1:
        return pixels[..., 0], {"photometric": "minisblack"}
    if native.gray_tagged_rgb:
        extra_kinds = [EXTRASAMPLE.UNSPECIFIED] * 2 + extra_kinds
    options = {
        "photometric": "minisblack" if picture.is_gray or native.gray_tagged_rgb else "rgb",
        "extrasamples": extra_kinds,
        "planarconfig": "separate" if native.planar else "contig",
    }
    return np.moveaxis(pixels, 2, 0) if native.planar else pixels, options

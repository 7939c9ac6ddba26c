"""AVIF. Pillow has the metadata but only 8 bits; imagecodecs has the depth but no metadata."""

import io
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from palette_bary.color import spaces
from palette_bary.color.arrays import at_depth
from palette_bary.files.images import boxes, pillow_frames
from palette_bary.files.images.picture import Picture, with_channels

QUALITY = 90
SPEED = 8
SRGB_CICP = (1, 13)


def pixel_count(file: BinaryIO) -> int:
    data, _ = boxes.split(file.read())
    return pillow_frames.pixel_count(AvifImageFile(io.BytesIO(data)))


def read(data: bytes) -> Picture:
    data, trailer = boxes.split(data)
    properties, image = boxes.primary_properties(data), AvifImageFile(io.BytesIO(data))
    metadata = pillow_frames.metadata_of(image.info)
    signaled = spaces.from_cicp(*properties.cicp or SRGB_CICP)
    space = metadata.space() if metadata.icc or signaled == spaces.SRGB else signaled
    picture = Picture("avif", [], space, metadata, lossless=False, native=properties)
    picture.trailer = trailer
    if properties.bits > 8 and image.n_frames == 1:
        pixels = with_channels(imagecodecs.avif_decode(data))
        picture.frames = [at_depth(pixels, np.uint16, white=(1 << properties.bits) - 1)]
        picture.has_alpha = pixels.shape[2] in (2, 4)
    else:
        pillow_frames.load(image, picture)
        picture.plays = 0
    if properties.has_gain_map:
        picture.notes.append("not carried over: its HDR gain map")
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    metadata, native = picture.metadata, picture.native
    is_deep = picture.frames[0].dtype == np.uint16
    bits = native.bits if native else 10 if is_deep else 8
    if is_deep and not (metadata.icc or metadata.exif or metadata.xmp):
        primaries, transfer = (native and native.cicp) or SRGB_CICP
        pixels = np.rint(picture.unpadded()[0] * np.float32(((1 << bits) - 1) / 65535)).astype(
            np.uint16
        )
        if not native:
            picture.notes.append("reduced to 10 bits for AVIF")
        return bytes(
            imagecodecs.avif_encode(
                pixels,
                quality or QUALITY,
                speed=SPEED,
                bitspersample=bits,
                pixelformat="yuv444",
                primaries=primaries,
                transfer=transfer,
            )
        )
    if bits > 8:
        picture.notes.append(
            "reduced to 8 bits, to keep its metadata or animation; TIFF and PNG keep the depth"
        )
    options = pillow_frames.metadata_options(metadata)
    options["icc_profile"] = metadata.icc or picture.space.icc or b""
    subsampling = "4:0:0" if picture.is_gray else "4:4:4"
    # Alpha is coded losslessly, whatever the quality of the colors.
    exact_alpha = {"a:lossless": "1"} if picture.has_alpha else None
    return pillow_frames.save(
        picture,
        "AVIF",
        quality=quality or QUALITY,
        speed=SPEED,
        subsampling=subsampling,
        advanced=exact_alpha,
        **options,
    )

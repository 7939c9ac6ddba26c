"""HEIC, through the optional pillow-heif. Its decoder turns the pixels upright."""

import io
from functools import partial
from types import ModuleType
from typing import Any, BinaryIO

import numpy as np

from palette_bary.color import spaces
from palette_bary.color.arrays import Pixels, at_depth
from palette_bary.errors import FileError
from palette_bary.files.images import boxes, pillow_frames, sizing, trailers
from palette_bary.files.images.picture import Picture, with_channels
from palette_bary.files.metadata import exif

NEW_FILE_QUALITY = 90
LOSSLESS = -1
PRESET = "fast"  # At these sizes, the default takes over twice as long for the same error.
# Samsung points to its clip from the start of the file, which an image of a new size would break.
SAMSUNG_CLIP_POINTER = b"MotionPhoto_Datampv2"


def library() -> ModuleType:
    try:
        import pillow_heif
    except ImportError:
        raise FileError(
            "HEIC needs the extra [heic]: run `pipx inject palette-bary pillow-heif`"
        ) from None
    return pillow_heif


def pixel_count(file: BinaryIO) -> int:
    data, _ = boxes.split(file.read())
    return sum(image.size[0] * image.size[1] for image in library().open_heif(io.BytesIO(data)))


def read(data: bytes) -> Picture:
    data, trailer = boxes.split(data)
    file = library().open_heif(io.BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
    if len(file) > 1:
        raise FileError("a HEIC with several images is not supported; export them as files")
    info = file.info
    metadata = pillow_frames.metadata_of(info)
    metadata.exif = exif.with_orientation(metadata.exif, 1)
    nclx = info.get("nclx_profile") or {"color_primaries": 1, "transfer_characteristics": 13}
    signaled = spaces.from_cicp(nclx["color_primaries"], nclx["transfer_characteristics"])
    pixels = with_channels(np.array(file)[:, : file.size[0]])
    if pixels.dtype == np.uint16:
        pixels = at_depth(pixels, np.uint16, white=(1 << info["bit_depth"]) - 1)
    space = metadata.space() if metadata.icc else signaled
    picture = Picture("heic", [pixels], space, metadata, has_alpha=file.has_alpha, lossless=False)
    picture.native = info.get("chroma")
    picture.trailer = trailer
    if SAMSUNG_CLIP_POINTER in trailer:
        trailers.drop(picture)
    if info.get("aux") or info.get("depth_images"):
        picture.notes.append("not carried over: its gain map, depth map or mattes")
    if info["bit_depth"] > 10:
        picture.notes.append("HEIC is written with 10 bits at most")
    if file.premultiplied_alpha:
        raise FileError("HEIC with premultiplied alpha is not supported; export a PNG")
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    is_deep = picture.frames[0].dtype == np.uint16
    if is_deep and picture.format != "heic":
        picture.notes.append("reduced to 10 bits for HEIC")
    if is_deep:
        picture.widen_gray()
    options: dict[str, Any] = {
        key: value
        for key, value in pillow_frames.metadata_options(picture.metadata).items()
        if value
    }
    if icc := picture.metadata.icc or picture.space.icc:
        options["icc_profile"] = icc
    pixels = picture.unpadded()[0]
    encode: sizing.EncodeAtQuality = partial(encoded, chroma=picture.native or 420, **options)
    if picture.has_alpha:  # Alpha stays exact only in lossless mode.
        return encode(pixels, LOSSLESS)
    if quality is None and picture.format == "heic":
        return sizing.near_source_size(encode, pixels, picture.file_size)
    return encode(pixels, quality or NEW_FILE_QUALITY)


def encoded(pixels: Pixels, quality: int, **options: Any) -> bytes:
    mode = ("L", "LA", "RGB", "RGBA")[pixels.shape[2] - 1] + ";16" * (pixels.dtype == np.uint16)
    result = io.BytesIO()
    library().encode(
        mode,
        pixels.shape[1::-1],
        pixels.tobytes(),
        result,
        quality=quality,
        enc_params={"preset": PRESET},
        **options,
    )
    return result.getvalue()

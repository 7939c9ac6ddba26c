"""BMP. An indexed file has only its color table rewritten."""

import io
import struct
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np
from PIL.BmpImagePlugin import BmpImageFile

from palette_bary.files.images import pillow_frames
from palette_bary.files.images.picture import Metadata, Picture

FILE_HEADER, OLDEST_HEADER, NEWEST_HEADER = 14, 12, 124


class Indexed(NamedTuple):
    data: bytes
    places: np.ndarray  # Where each entry's red, green and blue are.


def pixel_count(file: BinaryIO) -> int:
    return pillow_frames.pixel_count(BmpImageFile(file))


def read(data: bytes) -> Picture:
    image = BmpImageFile(io.BytesIO(data))
    metadata = Metadata(dpi=image.info["dpi"] if min(image.info.get("dpi", [0])) > 0 else None)
    pixels_at, header = struct.unpack_from("<2I", data, 10)
    if header == NEWEST_HEADER and data[70:74] == b"DEBM":
        start, size = struct.unpack_from("<2I", data, 126)
        metadata.icc = data[FILE_HEADER + start :][:size]
    picture = Picture("bmp", [], metadata.space(), metadata)
    if image.mode in ("1", "L", "P"):
        entry, start = 3 if header == OLDEST_HEADER else 4, FILE_HEADER + header
        entries = np.arange(start, min(pixels_at, start + 256 * entry) - entry + 1, entry)
        picture.native = Indexed(data, entries[None, :, None] + [2, 1, 0])
        picture.palette = np.frombuffer(data, np.uint8)[picture.native.places]
    pillow_frames.load(image, picture)
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    if picture.native and picture.palette is not None:
        indexed = np.frombuffer(picture.native.data, np.uint8).copy()
        indexed[picture.native.places] = picture.palette
        return indexed.tobytes()
    if picture.has_alpha:
        picture.widen_gray()
    pixels = picture.unpadded()[0]
    # Pillow writes alpha in a way that most readers ignore.
    result = bytearray(imagecodecs.bmp_encode(pixels[..., 0] if pixels.shape[2] == 1 else pixels))
    density = (round(value / 0.0254) for value in picture.metadata.dpi or (0, 0))
    struct.pack_into("<2I", result, 38, *density)
    return bytes(result)

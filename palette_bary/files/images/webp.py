"""WebP: lossy, lossless and animated."""

import io
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from palette_bary.errors import FileError
from palette_bary.files.images import pillow_frames
from palette_bary.files.images.picture import Picture

QUALITY = 95


def pixel_count(file: BinaryIO) -> int:
    return pillow_frames.pixel_count(WebPImageFile(file))


def is_lossless(data: bytes) -> bool:
    """Pillow doesn't say, so look for a lossless bitstream, inside animation frames too."""
    at = 12
    while kind := data[at : at + 4]:
        if kind == b"VP8L":
            return True
        size = 16 if kind == b"ANMF" else int.from_bytes(data[at + 4 : at + 8], "little")
        at += 8 + size + size % 2
    return False


def read(data: bytes) -> Picture:
    if len(data) < 8 + int.from_bytes(data[4:8], "little"):
        raise FileError("the WebP is truncated")
    image = WebPImageFile(io.BytesIO(data))
    metadata = pillow_frames.metadata_of(image.info)
    picture = Picture("webp", [], metadata.space(), metadata, lossless=is_lossless(data))
    pillow_frames.load(image, picture)
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    lossless = quality is None and (
        picture.lossless or (not picture.changed and picture.format == "webp")
    )
    # For lossless files, "quality" is effort.
    options = {"quality": 25, "method": 2} if lossless else {"quality": quality or QUALITY}
    metadata = pillow_frames.metadata_options(picture.metadata)
    return pillow_frames.save(picture, "WEBP", lossless=lossless, exact=True, **options, **metadata)

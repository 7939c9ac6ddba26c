"""WebP: lossy, lossless and animated."""

import io
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from palette_bary.errors import FileError
from palette_bary.files.images import pillow_frames
from palette_bary.files.images.picture import Picture

QUALITY = 95
FRAME_HEADER_SIZE = 16
KNOWN_CHUNKS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP", b"EXIF", b"XMP "}


def pixel_count(file: BinaryIO) -> int:
    return pillow_frames.pixel_count(WebPImageFile(file))


def chunk_kinds(data: bytes) -> set[bytes]:
    """Those inside animation frames too."""
    kinds, at = set(), 12
    while len(head := data[at : at + 8]) == 8:
        kinds.add(head[:4])
        size = FRAME_HEADER_SIZE if head[:4] == b"ANMF" else int.from_bytes(head[4:], "little")
        at += 8 + size + size % 2
    return kinds


def read(data: bytes) -> Picture:
    end = 8 + int.from_bytes(data[4:8], "little")
    if len(data) < end:
        raise FileError("the WebP is truncated")
    body = data[:end]
    image, kinds = WebPImageFile(io.BytesIO(body)), chunk_kinds(body)
    metadata = pillow_frames.metadata_of(image.info)
    picture = Picture("webp", [], metadata.space(), metadata, trailer=data[end:])
    picture.lossless = b"VP8L" in kinds  # Pillow doesn't say.
    pillow_frames.load(image, picture)
    if kinds - KNOWN_CHUNKS:
        picture.notes.append("not carried over: chunks that are not part of the WebP standard")
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    lossless = quality is None and (
        picture.lossless or (not picture.changed and picture.format == "webp")
    )
    # For lossless files, "quality" is effort.
    options = {"quality": 25, "method": 2} if lossless else {"quality": quality or QUALITY}
    metadata = pillow_frames.metadata_options(picture.metadata)
    return pillow_frames.save(picture, "WEBP", lossless=lossless, exact=True, **options, **metadata)

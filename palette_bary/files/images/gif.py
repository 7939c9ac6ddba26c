"""GIF. Only the color tables are rewritten, so indices, timing and extensions stay as they are."""

import io
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from palette_bary.errors import FileError
from palette_bary.files.images import pillow_frames
from palette_bary.files.images.picture import Metadata, Picture

EXTENSION, IMAGE, TRAILER = 0x21, 0x2C, 0x3B
COMMENT, XMP, ICC = b"\xfe", b"\xff\x0bXMP Data", b"\xff\x0bICCRGBG1"


class Layout(NamedTuple):
    data: bytes
    tables: list[slice]
    metadata: list[slice]
    icc: bytes | None


def pixel_count(file: BinaryIO) -> int:
    return pillow_frames.pixel_count(GifImageFile(file))


def layout_of(data: bytes) -> Layout:
    tables, metadata, icc = [], [], None

    def past_table(flags_at: int, start: int) -> int:
        size = 6 << (data[flags_at] & 7) if data[flags_at] & 0x80 else 0
        tables.append(slice(start, start + size))
        return start + size

    try:
        at = past_table(10, 13)
        while data[at] != TRAILER:
            start, blocks = at, []
            if data[at] not in (EXTENSION, IMAGE):
                raise FileError("the GIF is damaged")
            at = at + 2 if data[at] == EXTENSION else past_table(at + 9, at + 10) + 1
            while data[at]:
                blocks.append(data[at + 1 : at + 1 + data[at]])
                at += data[at] + 1
            at += 1
            if data[start] == EXTENSION and data.startswith((COMMENT, XMP), start + 1):
                metadata.append(slice(start, at))
            elif data[start] == EXTENSION and data.startswith(ICC, start + 1):
                icc = b"".join(blocks[1:])
    except IndexError:
        raise FileError("the GIF is truncated") from None
    return Layout(data, tables, metadata, icc)


def read(data: bytes) -> Picture:
    layout, image = layout_of(data), GifImageFile(io.BytesIO(data))
    metadata = Metadata(icc=layout.icc, comment=image.info.get("comment"))
    picture = Picture("gif", [], metadata.space(), metadata, native=layout)
    pillow_frames.load(image, picture)
    # A GIF counts the repeats after the first play.
    picture.plays += "loop" in image.info and picture.plays > 0
    if colors := b"".join(data[table] for table in layout.tables):
        picture.palette = np.frombuffer(colors, np.uint8).reshape(1, -1, 3).copy()
    if any(data.startswith(XMP, part.start + 1) for part in layout.metadata):
        picture.native_names.append("XMP")
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    if not picture.native or picture.palette is None:
        picture.notes.append("reduced to the 256 colors and on-or-off transparency of a GIF")
        loop = None if picture.plays == 1 else max(0, picture.plays - 1)
        comment = picture.metadata.comment or b""
        return pillow_frames.save(picture, "GIF", loop=loop, disposal=2, comment=comment)
    layout: Layout = picture.native
    result, colors = bytearray(layout.data), io.BytesIO(picture.palette.tobytes())
    for table in layout.tables:
        result[table] = colors.read(table.stop - table.start)
    for part in reversed(layout.metadata if picture.stripped else []):
        del result[part]
    return bytes(result)

"""GIF. Only the color tables are rewritten, so indices, timing and extensions stay as they are."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np
from PIL.GifImagePlugin import GifImageFile

from palette_bary.errors import FileError
from palette_bary.files.images import pillow_frames
from palette_bary.files.images.picture import Metadata, Picture, check_frame_count

# How each kind of block starts.
IMAGE, EXTENSION, END = b",", b"!", b";"
FRAME_CONTROL, COMMENT = b"!\xf9", b"!\xfe"
XMP, ICC = b"!\xff\x0bXMP Data", b"!\xff\x0bICCRGBG1"
LOOP_COUNTS = (b"!\xff\x0bNETSCAPE2.0", b"!\xff\x0bANIMEXTS1.0")
IMAGEMAGICK_GAMMA = b"!\xff\x0bImageMagick"  # It adds this unasked, and no other program reads it.
NEEDED_FOR_DISPLAY = (IMAGE, FRAME_CONTROL, ICC, *LOOP_COUNTS)
MOST_BLOCKS = 500_000


class GifLayout(NamedTuple):
    data: bytes  # Without the trailer.
    tables: list[slice]
    blocks: list[slice]

    def starts_of(self, kind: bytes) -> list[int]:
        return [block.start for block in self.blocks if self.data.startswith(kind, block.start)]

    def metadata_blocks(self) -> list[slice]:
        return [
            block
            for block in self.blocks
            if not self.data.startswith(NEEDED_FOR_DISPLAY, block.start)
        ]


def pixel_count(file: BinaryIO) -> int:
    layout = layout_of(file.read())
    frame_starts = layout.starts_of(IMAGE)
    check_frame_count(len(frame_starts))
    width, height = struct.unpack_from("<2H", layout.data, 6)
    for start in frame_starts:  # The decoder grows the canvas to hold a frame that sticks out.
        left, top, across, down = struct.unpack_from("<4H", layout.data, start + 1)
        width, height = max(width, left + across), max(height, top + down)
    return int(width * height * len(frame_starts))


def color_table(flags: int, start: int) -> slice:
    size = 6 << (flags & 7) if flags & 0x80 else 0
    return slice(start, start + size)


def sub_blocks(data: bytes, at: int) -> Iterator[slice]:
    """The pieces of a block's content, up to and with the empty one that ends it."""
    size = -1
    while size:
        size = data[at]
        yield slice(at + 1, at + 1 + size)
        at += 1 + size


def layout_of(data: bytes) -> GifLayout:
    blocks: list[slice] = []
    try:
        tables = [color_table(data[10], 13)]
        at = tables[0].stop
        while data[at] != END[0]:
            start = at
            if data[at] == IMAGE[0]:
                tables.append(color_table(data[at + 9], at + 10))
                at = tables[-1].stop + 1
            elif data[at] == EXTENSION[0]:
                at += 2
            else:
                raise FileError("the GIF is damaged")
            for piece in sub_blocks(data, at):
                at = piece.stop
            blocks.append(slice(start, at))
            if len(blocks) > MOST_BLOCKS:
                raise FileError(f"it has over {MOST_BLOCKS:,} blocks, which is the limit")
    except IndexError:
        raise FileError("the GIF is truncated") from None
    return GifLayout(data[: at + 1], tables, blocks)


def pieces_of(layout: GifLayout, start: int) -> list[bytes]:
    """The content of the extension that starts here."""
    return [layout.data[piece] for piece in sub_blocks(layout.data, start + 2)]


def without_metadata(data: bytes, layout: GifLayout) -> bytes:
    kept, at = [], 0
    for block in layout.metadata_blocks():
        kept.append(data[at : block.start])
        at = block.stop
    return b"".join([*kept, data[at:]])


def read(data: bytes) -> Picture:
    layout, metadata = layout_of(data), Metadata()
    if profiles := layout.starts_of(ICC):
        metadata.icc = b"".join(pieces_of(layout, profiles[0])[1:])
    comments = (b"".join(pieces_of(layout, start)) for start in layout.starts_of(COMMENT))
    metadata.comment = b"\n".join(comments) or None
    picture = Picture("gif", [], metadata.space(), metadata, native=layout)
    picture.trailer = data[len(layout.data) :]
    # Pillow's time to read a comment grows with the square of its length.
    image = GifImageFile(io.BytesIO(without_metadata(layout.data, layout)))
    pillow_frames.load(image, picture)
    # A GIF counts the repeats after the first play.
    picture.plays += "loop" in image.info and picture.plays > 0
    if colors := b"".join(data[table] for table in layout.tables):
        picture.palette = np.frombuffer(colors, np.uint8).reshape(1, -1, 3).copy()
    for block in layout.metadata_blocks():
        if not data.startswith((COMMENT, IMAGEMAGICK_GAMMA), block.start):
            picture.native_names.append(
                "XMP" if data.startswith(XMP, block.start) else "extensions"
            )
    return picture


def write(picture: Picture, quality: int | None) -> bytes:
    if not picture.native or picture.palette is None:
        picture.notes.append("reduced to the 256 colors and on-or-off transparency of a GIF")
        loop = None if picture.plays == 1 else max(0, picture.plays - 1)
        comment = picture.metadata.comment or b""
        return pillow_frames.save(picture, "GIF", loop=loop, disposal=2, comment=comment)
    layout: GifLayout = picture.native
    result, colors = bytearray(layout.data), io.BytesIO(picture.palette.tobytes())
    for table in layout.tables:
        result[table] = colors.read(table.stop - table.start)
    return without_metadata(bytes(result), layout) if picture.stripped else bytes(result)

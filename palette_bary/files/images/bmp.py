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
# Where some of the header's fields are. Those that hold a name spell it backwards.
FILE_SIZE, SPACE_TYPE, PROFILE_PLACE = slice(2, 6), slice(70, 74), slice(126, 134)
EMBEDDED, LINKED, SRGB_TYPE = b"DEBM", b"KNIL", b"BGRs"
RUN_LENGTH_CODINGS = (1, 2)


class BmpLayout(NamedTuple):
    data: bytes  # Without the trailer.
    table: slice
    entry_size: int
    pixels: slice
    profile: slice  # Empty unless one is embedded.

    def color_places(self) -> np.ndarray:
        """Where each table entry's red, green and blue are, as (1, count, 3)."""
        last = self.table.stop - self.entry_size
        return np.arange(self.table.start, last + 1, self.entry_size)[None, :, None] + [2, 1, 0]


def pixel_count(file: BinaryIO) -> int:
    return pillow_frames.pixel_count(BmpImageFile(file))


def layout_of(data: bytes) -> BmpLayout:
    pixels_at, header_size = struct.unpack_from("<2I", data, 10)
    if header_size == OLDEST_HEADER:
        width, height, bits = struct.unpack_from("<2H2xH", data, 18)
        coding = coded_size = color_count = 0
    else:
        width, height, bits, coding, coded_size, color_count = struct.unpack_from(
            "<2i2xH2I8xI", data, 18
        )
    entry_size, table_at = 3 if header_size == OLDEST_HEADER else 4, FILE_HEADER + header_size
    table_end = table_at + entry_size * min(256, color_count or 1 << min(bits, 8))
    if pixels_at <= table_at and bits <= 8:  # Some programs forget to count the table.
        pixels_at = table_end
    if coding in RUN_LENGTH_CODINGS:
        pixels_end = pixels_at + coded_size if coded_size else len(data)
    else:
        pixels_end = pixels_at + (width * bits + 31) // 32 * 4 * abs(height)
    profile = slice(0, 0)
    if header_size == NEWEST_HEADER and data[SPACE_TYPE] == EMBEDDED:
        start, size = struct.unpack("<2I", data[PROFILE_PLACE])
        profile = slice(FILE_HEADER + start, FILE_HEADER + start + size)
    table, pixels = slice(table_at, min(table_end, pixels_at)), slice(pixels_at, pixels_end)
    return BmpLayout(data[: max(pixels.stop, profile.stop)], table, entry_size, pixels, profile)


def read(data: bytes) -> Picture:
    image, layout = BmpImageFile(io.BytesIO(data)), layout_of(data)
    metadata = Metadata(dpi=image.info["dpi"] if min(image.info.get("dpi", [0])) > 0 else None)
    metadata.icc = data[layout.profile] or None
    picture = Picture("bmp", [], metadata.space(), metadata, trailer=data[len(layout.data) :])
    if image.mode in ("1", "L", "P"):
        picture.native = layout
        picture.palette = np.frombuffer(data, np.uint8)[layout.color_places()]
    pillow_frames.load(image, picture)
    return picture


def bare(layout: BmpLayout) -> bytearray:
    """The file with its gaps blanked, and with no link to a profile on someone's disk."""
    result = bytearray(len(layout.data))
    for part in (slice(0, layout.table.stop), layout.pixels, layout.profile):
        result[part] = layout.data[part]
    result[FILE_SIZE] = len(result).to_bytes(4, "little")
    if layout.table.start == FILE_HEADER + NEWEST_HEADER and result[SPACE_TYPE] == LINKED:
        result[SPACE_TYPE], result[PROFILE_PLACE] = SRGB_TYPE, bytes(8)
    return result


def write(picture: Picture, quality: int | None) -> bytes:
    if picture.native and picture.palette is not None:
        layout: BmpLayout = picture.native
        indexed = bare(layout) if picture.stripped else bytearray(layout.data)
        np.frombuffer(indexed, np.uint8)[layout.color_places()] = picture.palette
        return bytes(indexed)
    if picture.has_alpha:
        picture.widen_gray()
    pixels = picture.unpadded()[0]
    # Pillow writes alpha in a way that most readers ignore.
    result = bytearray(imagecodecs.bmp_encode(pixels[..., 0] if pixels.shape[2] == 1 else pixels))
    density = (round(value / 0.0254) for value in picture.metadata.dpi or (0, 0))
    struct.pack_into("<2I", result, 38, *density)
    return bytes(result)

"""The few facts that the AVIF and HEIC decoders don't report, read from the file's boxes."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from palette_bary.errors import FileError

IMAGE_BOXES = {b"ftyp", b"meta", b"moov", b"mdat"}
MOST_BOXES = 100_000


class Properties(NamedTuple):
    cicp: tuple[int, int] | None  # Primaries and transfer curve.
    bits: int
    has_gain_map: bool


def spans(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each box's kind, and where its content starts and ends."""
    at = 0
    for _ in range(MOST_BOXES):
        if at + 8 > len(data):
            return
        size, kind = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at = at + size if size >= 8 else len(data)
        yield kind, start, at
    raise FileError(f"it has over {MOST_BOXES:,} boxes, which is the limit")


def boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    for kind, start, end in spans(data):
        yield kind, b"" if kind == b"mdat" else data[start:end]


def split(data: bytes) -> tuple[bytes, bytes]:
    """The boxes of the image, and the trailer."""
    image_end = 0
    for kind, _, end in spans(data):
        if kind == b"ftyp" and image_end:  # A whole video file has been appended.
            break
        if kind in IMAGE_BOXES:
            # A decoder may return what it has of a cut-off image as if it were all.
            if end > len(data):
                raise FileError("the file is truncated")
            image_end = end
    return data[:image_end], data[image_end:]


def primary_properties(data: bytes) -> Properties:
    top = dict(boxes(data))
    meta = dict(boxes(top.get(b"meta", b"")[4:]))
    groups = dict(boxes(meta.get(b"iprp", b"")))
    of_any_item = list(boxes(groups.get(b"ipco", b"")))
    primary_item = int.from_bytes(meta.get(b"pitm", b"")[4:])
    numbers = associated(groups.get(b"ipma", bytes(8)), primary_item)
    of_primary = [of_any_item[number - 1] for number in numbers if number]
    cicp = None
    for kind, body in reversed(of_primary):
        if kind == b"colr" and body[:4] == b"nclx":
            cicp = struct.unpack_from(">2H", body, 4)
    depths = [body[5] for kind, body in of_primary if kind == b"pixi"]
    depths += [av1_depth(body) for kind, body in of_primary + of_any_item if kind == b"av1C"]
    has_gain_map = b"tmap" in top[b"ftyp"] or any(
        kind == b"auxC" and b"gainmap" in body for kind, body in of_any_item
    )
    return Properties(cicp, depths[0] if depths else 8, has_gain_map)


def av1_depth(configuration: bytes) -> int:
    is_deep, is_twelve_bits = configuration[2] & 0x40, configuration[2] & 0x20
    return 12 if is_twelve_bits else 10 if is_deep else 8


def associated(table: bytes, item: int) -> list[int]:
    """The item's property numbers, from an ipma box."""
    id_size, index_size, at = 4 if table[0] else 2, 1 + (table[3] & 1), 8
    while at + id_size < len(table):
        start = at + id_size + 1
        end = start + table[start - 1] * index_size
        if int.from_bytes(table[at : start - 1]) == item:
            mask = (1 << 8 * index_size - 1) - 1  # The top bit only marks a property as essential.
            return [
                int.from_bytes(table[place : place + index_size]) & mask
                for place in range(start, end, index_size)
            ]
        at = end
    return []

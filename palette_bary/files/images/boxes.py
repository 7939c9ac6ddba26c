"""The few facts that the AVIF and HEIC decoders don't report, read from the file's boxes."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from palette_bary.errors import FileError

IMAGE_BOXES = {b"ftyp", b"meta", b"moov", b"mdat"}


class Properties(NamedTuple):
    cicp: tuple[int, int] | None  # Primaries and transfer curve.
    bits: int
    has_gain_map: bool


def spans(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each box's kind, and where its content starts and ends."""
    at = 0
    while at + 8 <= len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        start = at + 8
        if size == 1:
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        at = at + size if size >= 8 else len(data)
        yield kind, start, at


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
    every = list(boxes(groups.get(b"ipco", b"")))
    own = [
        every[index - 1]
        for index in associated(
            groups.get(b"ipma", bytes(8)), int.from_bytes(meta.get(b"pitm", b"")[4:])
        )
        if index
    ]
    cicp = next(
        (
            struct.unpack_from(">2H", body, 4)
            for kind, body in own
            if kind == b"colr" and body[:4] == b"nclx"
        ),
        None,
    )
    depths = [body[5] for kind, body in own if kind == b"pixi"]
    depths += [
        8 + 2 * (body[2] >> 6 & 1) + 2 * (body[2] >> 5 & 1)
        for kind, body in own + every
        if kind == b"av1C"
    ]
    has_gain_map = b"tmap" in top[b"ftyp"] or any(
        kind == b"auxC" and b"gainmap" in body for kind, body in every
    )
    return Properties(cicp, depths[0] if depths else 8, has_gain_map)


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

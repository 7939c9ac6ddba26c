"""TIFF directories, which EXIF is made of, read and written without reinterpreting any value."""

import struct
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from palette_bary.errors import FileError
from palette_bary.files.metadata.tiff_tags import StorageTag, Tag

ByteOrder = Literal["little", "big"]

PREFIX = b"Exif\0\0"
BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED = 1, 2, 3, 4, 5, 7
SIGNED_BYTE, SIGNED_SHORT, SIGNED_LONG, SIGNED_RATIONAL = 6, 8, 9, 10
FLOAT, DOUBLE, IFD, UTF8 = 11, 12, 13, 129
TYPE_SIZES = {
    **dict.fromkeys((BYTE, SIGNED_BYTE, ASCII, UTF8, UNDEFINED), 1),
    **dict.fromkeys((SHORT, SIGNED_SHORT), 2),
    **dict.fromkeys((LONG, SIGNED_LONG, FLOAT, IFD), 4),
    **dict.fromkeys((RATIONAL, SIGNED_RATIONAL, DOUBLE), 8),
}
# The tags that point to a directory, at each depth.
CHILD_TAGS = ((Tag.EXIF_IFD, Tag.GPS_IFD), (Tag.INTEROP_IFD,), ())
BIG_TIFF_VERSION = 43
MOST_ENTRIES = 4096
MOST_NUMBERS = 4096


class Entry(NamedTuple):
    type: int
    data: bytes
    offset: int = 0  # Where the data was found.


@dataclass
class Directory:
    order: ByteOrder
    entries: dict[int, Entry] = field(default_factory=dict)
    children: dict[int, Directory] = field(default_factory=dict)
    next_offset: int = 0

    def numbers(self, tag: int) -> list[int]:
        kind, data, _ = self.entries.get(tag, Entry(BYTE, b""))
        size = TYPE_SIZES[kind]
        data = data[: size * MOST_NUMBERS]
        return [
            int.from_bytes(data[at : at + size], self.order) for at in range(0, len(data), size)
        ]

    def packed(self, offset: int, next_offset: int = 0) -> bytes:
        """This directory and all that it points to, for a place at the even `offset`."""
        tags = sorted({*self.entries, *self.children})
        table, values = [len(tags).to_bytes(2, self.order)], bytearray()
        for tag in tags:
            place = offset + 6 + 12 * len(tags) + len(values)
            if tag in self.children:
                kind, count, data = LONG, 1, self.children[tag].packed(place)
            else:
                kind, data, _ = self.entries[tag]
                count = len(data) // TYPE_SIZES[kind]
            if len(data) > 4:
                values += data + bytes(len(data) % 2)
                data = place.to_bytes(4, self.order)
            table.append(struct.pack(sign(self.order) + "HHI4s", tag, kind, count, data))
        return b"".join([*table, next_offset.to_bytes(4, self.order), values])

    def blob(self) -> bytes:
        header = b"II*\0\x08\0\0\0" if self.order == "little" else b"MM\0*\0\0\0\x08"
        return header + self.packed(len(header))


def sign(order: ByteOrder) -> str:
    return "<" if order == "little" else ">"


def parse(data: bytes, offset: int | None = None, depth: int = 0) -> Directory:
    """The first directory of a TIFF, BigTIFF or EXIF block. Broken entries are left out."""
    if data[:2] not in (b"II", b"MM"):
        raise FileError("its EXIF data is damaged")
    order: ByteOrder = "little" if data[:2] == b"II" else "big"

    def number(at: int, size: int) -> int:
        return int.from_bytes(data[at : at + size], order)

    word, count_size = (8, 8) if number(2, 2) == BIG_TIFF_VERSION else (4, 2)
    start = number(word, word) if offset is None else offset
    entry_size, first = 4 + 2 * word, start + count_size
    end = first + entry_size * min(number(start, count_size), MOST_ENTRIES)
    directory, budget = Directory(order, next_offset=number(end, word)), len(data)
    for at in range(first, min(end, len(data) - entry_size + 1), entry_size):
        tag, kind, place = number(at, 2), number(at + 2, 2), at + 4 + word
        if tag in CHILD_TAGS[depth]:
            if tag not in directory.children:
                directory.children[tag] = parse(
                    data, number(place, TYPE_SIZES.get(kind, 8)), depth + 1
                )
        elif kind in TYPE_SIZES:
            size = TYPE_SIZES[kind] * number(at + 4, word)
            place = place if size <= word else number(place, word)
            if place + size <= len(data) and size <= budget:
                directory.entries[tag] = Entry(kind, data[place : place + size], place)
                budget -= size
    return directory


def orientation(blob: bytes) -> int:
    with suppress(FileError):
        for value in parse(blob).numbers(Tag.ORIENTATION):
            return value if 1 <= value <= 8 else 1
    return 1


def with_orientation(blob: bytes | None, value: int) -> bytes | None:
    """Patched in place where the tag exists, so that MakerNote offsets stay right."""
    if (blob and orientation(blob) == value) or (not blob and value == 1):
        return blob
    directory = parse(blob) if blob else Directory("big")
    if blob and (entry := directory.entries.get(Tag.ORIENTATION)):
        new = value.to_bytes(TYPE_SIZES[entry.type], directory.order)
        return blob[: entry.offset] + new + blob[entry.offset + len(new) :]
    directory.entries[Tag.ORIENTATION] = Entry(SHORT, value.to_bytes(2, directory.order))
    return directory.blob()


def signals_adobe_rgb(blob: bytes) -> bool:
    """Cameras set to Adobe RGB embed no profile. They write R03 as the interoperability index."""
    with suppress(FileError, KeyError):
        interop = parse(blob).children[Tag.EXIF_IFD].children[Tag.INTEROP_IFD]
        return interop.entries[Tag.INTEROP_INDEX].data[:3] == b"R03"
    return False


def without_raw_thumbnail(blob: bytes) -> bytes:
    """Blank an uncompressed thumbnail, which can't be renewed the way a JPEG one is."""
    result = bytearray(blob)
    with suppress(FileError):
        if offset := parse(blob).next_offset:
            second = parse(blob, offset)
            starts, sizes = map(
                second.numbers, (StorageTag.STRIP_OFFSETS, StorageTag.STRIP_BYTE_COUNTS)
            )
            blanked_to = 0  # So that strips which overlap are blanked once.
            for start, size in sorted(zip(starts, sizes, strict=False)):
                strip = slice(max(start, blanked_to), start + size)
                result[strip] = bytes(len(blob[strip]))
                blanked_to = max(blanked_to, strip.stop)
    return bytes(result)

"""The chunks of a PNG file."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from palette_bary.errors import FileError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
LARGEST_INFLATED = 64 << 20


class Chunk(NamedTuple):
    kind: bytes
    data: bytes


def parse(data: bytes) -> list[Chunk]:
    return split(data)[0]


def split(data: bytes) -> tuple[list[Chunk], bytes]:
    """Every chunk before IEND, and the bytes after it."""
    chunks: list[Chunk] = []
    at, view = len(SIGNATURE), memoryview(data)
    while (end := at + 12 + int.from_bytes(view[at : at + 4])) <= len(data):
        kind = data[at + 4 : at + 8]
        if not kind.isalpha() or zlib.crc32(view[at + 4 : end - 4]) != int.from_bytes(
            view[end - 4 : end]
        ):
            raise FileError("the PNG is damaged: a chunk fails its checksum")
        if kind == b"IEND":
            return chunks, data[end:]
        chunks.append(Chunk(kind, data[at + 8 : end - 4]))
        at = end
    raise FileError("the PNG is truncated")


def packed(chunks: Iterable[Chunk]) -> bytes:
    parts = [SIGNATURE]
    for kind, data in (*chunks, Chunk(b"IEND", b"")):
        parts += [len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)]
    return b"".join(parts)


def inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    result = inflater.decompress(data, LARGEST_INFLATED)
    if not inflater.eof:
        raise FileError("the PNG is damaged: a compressed chunk is cut short, or over 64 MB")
    return result

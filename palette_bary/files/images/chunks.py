"""The chunks of a PNG file."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

from palette_bary.errors import FileError

SIGNATURE = b"\x89PNG\r\n\x1a\n"
LARGEST_INFLATED = 64 << 20
MOST_CHUNKS = 500_000


class Chunk(NamedTuple):
    kind: bytes
    data: bytes

    @property
    def is_critical(self) -> bool:
        """Whether the image can't be shown without understanding the chunk."""
        return self.kind[:1].isupper()

    @property
    def is_safe_to_copy(self) -> bool:
        """Whether the chunk stays true when the pixels change."""
        return self.kind[3:].islower()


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
        check_count(len(chunks))
        at = end
    raise FileError("the PNG is truncated")


def packed(chunks: Iterable[Chunk]) -> bytes:
    parts = [SIGNATURE]
    for kind, data in (*chunks, Chunk(b"IEND", b"")):
        parts += [len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)]
    return b"".join(parts)


def check_count(count: int) -> None:
    if count > MOST_CHUNKS:
        raise FileError(f"it has over {MOST_CHUNKS:,} chunks, which is the limit")


class Inflater:
    """Decompresses the chunks of one file, within one limit for them all."""

    def __init__(self) -> None:
        self.bytes_left = LARGEST_INFLATED

    def __call__(self, data: bytes) -> bytes:
        stream = zlib.decompressobj()
        result = stream.decompress(data, self.bytes_left + 1)
        self.bytes_left -= len(result)
        if self.bytes_left < 0:
            raise FileError(f"its metadata unpacks to over {LARGEST_INFLATED >> 20} MB, the limit")
        if not stream.eof:
            raise FileError("the PNG is damaged: a compressed chunk is cut short")
        return result

"""The segments of a JPEG stream."""

import re
from typing import NamedTuple

from palette_bary.errors import FileError

START, END = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
LARGEST_PAYLOAD = 65533
# In coded data, FF is followed by 00 or by a restart marker. Anything else starts a segment.
MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")


class Segment(NamedTuple):
    marker: int
    payload: bytes
    offset: int = 0  # Of the payload, in the data that it was read from.

    def packed(self) -> bytes:
        return bytes([0xFF, self.marker]) + (len(self.payload) + 2).to_bytes(2) + self.payload

    def starts(self, marker: int, prefix: bytes) -> bool:
        return self.marker == marker and self.payload.startswith(prefix)


class Stream(NamedTuple):
    metadata: list[Segment]  # Application and comment segments, in order.
    coding: bytes  # All the rest, from the first table to the end marker.
    width: int
    height: int
    bits: int
    sampling: list[int]  # Per component: horizontal * 16 + vertical.
    progressive: bool
    end: int


def parse(data: bytes, start: int = 0) -> Stream:
    metadata: list[Segment] = []
    coding, header, kind = [], b"", 0
    at = kept_from = start + 2
    while found := MARKER.search(data, at):
        marker, at = data[found.end() - 1], found.end()
        if marker == END[1]:
            if len(header) < 9:
                raise FileError("the JPEG is damaged: it holds no image")
            coding.append(data[kept_from:at])
            height, width = int.from_bytes(header[1:3]), int.from_bytes(header[3:5])
            return Stream(
                metadata,
                b"".join(coding),
                width,
                height,
                header[0],
                list(header[7::3]),
                kind == 0xC2,
                at,
            )
        end = at + max(2, int.from_bytes(data[at : at + 2]))
        if APP0 <= marker <= 0xEF or marker == COMMENT:
            metadata.append(Segment(marker, data[at + 2 : end], at + 2))
            coding.append(data[kept_from : found.start()])
            kept_from = end
        elif marker in FRAME_HEADERS and not header:
            header, kind = data[at + 2 : end], marker
        at = end
    raise FileError("the JPEG is truncated")

"""The segments of a JPEG stream."""

import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from palette_bary.errors import FileError

START, END = b"\xff\xd8", b"\xff\xd9"
APP0, APP1, APP2, APP13, APP14, APP15, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xEF, 0xFE
FRAME_HEADERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
PROGRESSIVE_HEADERS = {0xC2, 0xC6, 0xCA, 0xCE}
SCAN_HEADER = 0xDA
LARGEST_PAYLOAD = 65533
MOST_SEGMENTS = 20_000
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


class FrameHeader(NamedTuple):
    """What a frame header says."""

    width: int
    height: int
    bits: int
    components: list[int]  # The numbers by which the scans refer to them.
    sampling: list[int]  # Per component: horizontal * 16 + vertical.
    progressive: bool


class Stream(NamedTuple):
    metadata: list[Segment]  # Application and comment segments, in order.
    coding: bytes  # All the rest, from the first table to the end marker.
    frame: FrameHeader
    scan_headers: list[bytes]
    end: int


def walk(data: bytes, start: int = 0) -> Iterator[Segment]:
    """The segments of the stream at `start`, up to its end marker or as far as they are whole."""
    at = start + len(START)
    for _ in range(MOST_SEGMENTS):
        if not (found := MARKER.search(data, at)):
            return
        marker, at = data[found.end() - 1], found.end()
        if marker == END[1]:
            yield Segment(marker, b"", at)
            return
        end = at + max(2, int.from_bytes(data[at : at + 2]))
        if end > len(data):
            return
        yield Segment(marker, data[at + 2 : end], at + 2)
        at = end
    raise FileError(f"it has over {MOST_SEGMENTS:,} segments, which is the limit")


def frame_in(header: Segment | None) -> FrameHeader:
    if header is None or len(header.payload) < 9:
        raise FileError("the JPEG is damaged: it holds no image")
    fields = header.payload
    return FrameHeader(
        width=int.from_bytes(fields[3:5]),
        height=int.from_bytes(fields[1:3]),
        bits=fields[0],
        components=list(fields[6::3]),
        sampling=list(fields[7::3]),
        progressive=header.marker in PROGRESSIVE_HEADERS,
    )


def read_frame(file: BinaryIO) -> FrameHeader:
    """Reads little more of the file than comes before its frame header."""
    head = b""
    while more := file.read(max(len(head), 1 << 16)):
        head += more
        for segment in walk(head):
            if segment.marker in FRAME_HEADERS or segment.marker == END[1]:
                return frame_in(segment)
    raise FileError("the JPEG is truncated")


def parse(data: bytes, start: int = 0) -> Stream:
    """Stray bytes between segments are left out."""
    metadata: list[Segment] = []
    scan_headers: list[bytes] = []
    coding: list[bytes | memoryview] = []
    header = scan_start = None
    for segment in walk(data, start):
        is_end = segment.marker == END[1]
        if scan_start is not None:
            marker_at = segment.offset - (2 if is_end else 4)
            coding.append(memoryview(data)[scan_start:marker_at])
            scan_start = None
        if is_end:
            whole = b"".join([*coding, END])
            return Stream(metadata, whole, frame_in(header), scan_headers, segment.offset)
        if APP0 <= segment.marker <= APP15 or segment.marker == COMMENT:
            metadata.append(segment)
            continue
        coding.append(segment.packed())
        if segment.marker == SCAN_HEADER:
            scan_headers.append(segment.payload)
            scan_start = segment.offset + len(segment.payload)
        elif segment.marker in FRAME_HEADERS and header is None:
            header = segment
    raise FileError("the JPEG is truncated")


def assembled(parts: list[Segment], coding: bytes) -> bytes:
    return b"".join([START, *(part.packed() for part in parts), coding])

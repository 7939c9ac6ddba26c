"""The video containers that are read. None of them can refer to another file or to a URL."""

import re
from pathlib import Path
from typing import BinaryIO, NamedTuple

HEAD_SIZE = 512
SUFFIXES = frozenset(
    [
        ".3g2",
        ".3gp",
        ".asf",
        ".avi",
        ".flv",
        ".m2t",
        ".m2ts",
        ".m4v",
        ".mkv",
        ".mov",
        ".mp4",
        ".mpeg",
        ".mpg",
        ".mts",
        ".mxf",
        ".qt",
        ".ts",
        ".webm",
        ".wmv",
    ]
)


class Container(NamedTuple):
    """`reader` and `writer` are FFmpeg's names."""

    signature: bytes
    reader: str
    writer: str
    options: dict[str, str] = {}  # noqa: RUF012


KEEP_TIMES = {"mpegts_copyts": "1"}
CONTAINERS = (
    Container(rb"....(ftypqt  |moov|mdat|wide|free|skip)", "mov", "mov"),
    Container(rb"....ftyp", "mov", "mp4"),
    Container(rb"\x1a\x45\xdf\xa3.{0,48}webm", "matroska", "webm"),
    Container(rb"\x1a\x45\xdf\xa3", "matroska", "matroska"),
    Container(rb"RIFF....AVI ", "avi", "avi"),
    Container(rb"(G.{187}){2}G", "mpegts", "mpegts", KEEP_TIMES),
    Container(rb"....(G.{191}){2}G", "mpegts", "mpegts", KEEP_TIMES | {"mpegts_m2ts_mode": "1"}),
    Container(rb"\0\0\x01\xba", "mpeg", "vob", {"preload": "0"}),
    Container(rb"\x06\x0e\x2b\x34\x02\x05\x01\x01", "mxf", "mxf"),
    Container(rb"FLV\x01", "flv", "flv"),
    Container(rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11", "asf", "asf"),
)


def is_named_as_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def container_of(head: bytes) -> Container | None:
    return next((kind for kind in CONTAINERS if re.match(kind.signature, head, re.DOTALL)), None)


def promised_size(file: BinaryIO, container: Container) -> int:
    """How long the file says that it is, or 0. FFmpeg takes an early end for the real one."""
    head = file.read(HEAD_SIZE)
    if container.reader == "avi":
        size = int.from_bytes(head[4:8], "little")
        return 0 if size == 0xFFFFFFFF else 8 + size
    if container.reader == "matroska" and (segment := head.find(b"\x18\x53\x80\x67") + 4) > 4:
        length = 9 - head[segment].bit_length()
        unknown = (1 << 7 * length) - 1  # A recorder that can't go back writes this.
        size = int.from_bytes(head[segment : segment + length]) & unknown
        return 0 if size == unknown else segment + length + size
    return 0

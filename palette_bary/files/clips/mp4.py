"""Puts back into an MP4 or MOV file what FFmpeg can't write: data tracks, and tags as they were.

Phones and action cameras keep motion, GPS, timecode and chapters in tracks of their own.
"""

import mmap
import os
import re
import struct
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from palette_bary.errors import FileError
from palette_bary.files.images.boxes import spans

PARENTS = (b"moov", b"trak", b"mdia", b"minf", b"stbl")
DESCRIPTIONS = (b"udta", b"meta", b"uuid")
TOP_LEVEL = {b"ftyp", b"moov", b"mdat", b"moof", b"mfra", b"sidx", b"free", b"skip", b"wide"}
LARGEST_INDEX, PIECE = 256 << 20, 1 << 20
# An edit list whose first entry plays nothing: that has a length, and then -1.
DELAY = re.compile(rb"....elst\0...........\xff{4}", re.DOTALL)
DAMAGED = "the clip's index is damaged"


@dataclass
class Box:
    """It has either data or children."""

    kind: bytes
    data: bytes = b""
    children: list[Box] = field(default_factory=list)

    def all(self, *kinds: bytes) -> list[Box]:
        return [child for child in self.children if child.kind in kinds]

    def __getitem__(self, path: bytes) -> Box:
        first, _, rest = path.partition(b"/")
        if not (found := self.all(*first.split(b"|"))):
            raise FileError(DAMAGED)
        return found[0][rest] if rest else found[0]

    def take_from(self, other: Box, *kinds: bytes) -> None:
        """The other's children of these kinds, in place of its own."""
        self.children = [box for box in self.children if box.kind not in kinds] + other.all(*kinds)

    def packed(self) -> bytes:
        body = self.data + b"".join(child.packed() for child in self.children)
        return struct.pack(">I4s", 8 + len(body), self.kind) + body


def top_level(file: BinaryIO) -> list[tuple[bytes, int, int]]:
    """Each box's kind, and where its content starts and ends."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return list(spans(cast(bytes, data)))


def promised_size(file: BinaryIO) -> int:
    return max((end for kind, _, end in top_level(file) if kind in TOP_LEVEL), default=0)


def read_box(file: BinaryIO, kind: bytes, start: int, end: int) -> Box:
    if end - start > LARGEST_INDEX:
        raise FileError(DAMAGED)
    file.seek(start)
    return parsed(kind, file.read(end - start), PARENTS)


def parsed(kind: bytes, data: bytes, parents: tuple[bytes, ...]) -> Box:
    if (kind,) != parents[:1]:
        return Box(kind, data)
    children = [parsed(inner, data[start:end], parents[1:]) for inner, start, end in spans(data)]
    return Box(kind, children=children)


def third_field(header: Box) -> int:
    """After its two times, a movie's header has its timescale, and a track's has its ID."""
    start = 20 if header.data[:1] == b"\x01" else 12
    return int.from_bytes(header.data[start : start + 4])


def tracks_in(movie: Box) -> dict[int, Box]:
    return {third_field(track[b"tkhd"]): track for track in movie.all(b"trak")}


def starts_in(places: Box) -> NDArray[np.int64]:
    stored = ">u4" if places.kind == b"stco" else ">u8"
    return np.frombuffer(places.data, stored, offset=8).astype(np.int64)


def set_starts(places: Box, starts: list[int]) -> None:
    """In as many bits as the box's kind has."""
    code = "I" if places.kind == b"stco" else "Q"
    places.data = struct.pack(f">4xI{len(starts)}{code}", len(starts), *starts)


def put_index_first(path: Path) -> None:
    """So that it plays while it downloads. FFmpeg's own way would come before the graft."""
    with path.open("r+b") as file:
        boxes = top_level(file)
        front = boxes[0][2]  # The file's type stays first.
        kind, start, end = next(box for box in boxes if box[0] == b"moov")
        movie = read_box(file, kind, start, end)
        file.seek(end)
        behind = file.read()
        tables = [track[b"mdia/minf/stbl/stco|co64"] for track in movie.all(b"trak")]
        starts = [starts_in(table) for table in tables]
        if end + LARGEST_INDEX >= 1 << 32:
            for table, old in zip(tables, starts, strict=True):
                table.kind = b"co64"
                set_starts(table, old.tolist())
        shift = len(movie.packed())
        for table, old in zip(tables, starts, strict=True):
            set_starts(table, (old + shift).tolist())
        samples_end = start - 8
        for at in reversed(range(front, samples_end, PIECE)):
            file.seek(at)
            piece = file.read(min(PIECE, samples_end - at))
            file.seek(at + shift)
            file.write(piece)
        file.seek(front)
        file.write(movie.packed())
        file.seek(samples_end + shift)
        file.write(behind)


def chunks_in(table: Box) -> list[tuple[int, int]]:
    """Where each run of a track's samples starts in the file, and its size."""
    places, sizes = table[b"stco|co64"], table[b"stsz"].data
    try:
        starts = starts_in(places)
        runs = np.frombuffer(table[b"stsc"].data, ">u4", offset=8).reshape(-1, 3)
        counts = runs[runs[:, 0].searchsorted(np.arange(len(starts)) + 1, "right") - 1, 1]
        bounds = np.concatenate([[0], counts.cumsum(dtype=np.int64)])
        if each := int.from_bytes(sizes[4:8]):
            ends = each * bounds
        else:
            ends = np.concatenate([[0], np.frombuffer(sizes, ">u4", offset=12)]).cumsum()[bounds]
    except (ValueError, IndexError) as error:
        raise FileError(DAMAGED) from error
    return list(zip(starts.tolist(), np.diff(ends).tolist(), strict=True))


def restore_headers(track: Box, old: Box) -> None:
    """FFmpeg respells a track's language, and rounds its delay down."""
    header = track[b"mdia/mdhd"]
    header.data = header.data[:-4] + old[b"mdia/mdhd"].data[-4:]
    edits = [box for box in track.all(b"edts") + old.all(b"edts") if DELAY.match(box.data)]
    if len(edits) == 2:
        new_delay, old_delay = (box.data[16:20] for box in edits)
        if abs(int.from_bytes(new_delay) - int.from_bytes(old_delay)) == 1:
            edits[0].data = edits[0].data[:16] + old_delay + edits[0].data[20:]


class Donor:
    """The original file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            self.size = file.seek(0, os.SEEK_END)
            places = [place for place in top_level(file) if place[2] <= self.size]
            wanted = (place for place in places if place[0] in (b"moov", b"uuid"))
            self.top = Box(b"", children=[read_box(file, *place) for place in wanted])
        kinds = [kind for kind, *_ in places]
        self.others = set(kinds) - TOP_LEVEL - {b"uuid"}
        self.has_index_first = b"moov" in takewhile(lambda kind: kind != b"mdat", kinds)
        self.timescale = third_field(self.top[b"moov/mvhd"]) or 1000
        # In a fragmented file, a track's samples are listed all over.
        self.has_whole_tracks = not self.top[b"moov"].all(b"mvex")

    def graft_onto(self, target: Path) -> list[str]:
        """Its tracks must have the IDs of ours, and its index must be last. Returns any notes."""
        with target.open("r+b") as file, self.path.open("rb") as source:
            kind, start, end = top_level(file)[-1]
            movie, old_movie = read_box(file, kind, start, end), self.top[b"moov"]
            file.truncate(file.seek(start - 8))
            written, tracks = tracks_in(movie), []
            for number, old in tracks_in(old_movie).items():
                if number in written:
                    references = [b"tref"] * self.has_whole_tracks
                    written[number].take_from(old, *references, *DESCRIPTIONS)
                    restore_headers(written[number], old)
                    tracks.append(written.pop(number))
                elif self.has_whole_tracks:
                    self._move_samples(old[b"mdia/minf/stbl"], source, file)
                    tracks.append(old)
            header = (old_movie if self.has_whole_tracks else movie)[b"mvhd"]
            movie.children = [header, *tracks, *written.values(), *old_movie.all(*DESCRIPTIONS)]
            file.writelines(box.packed() for box in (movie, *self.top.all(b"uuid")))
        known = {b"mvhd", b"trak", b"iods", b"mvex", b"free", *DESCRIPTIONS}
        lost = self.others | ({box.kind for box in old_movie.children} - known)
        names = ", ".join(sorted(kind.decode("ascii", "backslashreplace") for kind in lost))
        return [f"not carried over: its maker's own boxes ({names})"] if lost else []

    def _move_samples(self, table: Box, source: BinaryIO, file: BinaryIO) -> None:
        """Append a track's samples to the file, and make its table say where they are now."""
        chunks, starts = chunks_in(table), []
        total = sum(size for _, size in chunks)
        if total > self.size or any(start + size > self.size for start, size in chunks):
            raise FileError(DAMAGED)
        file.write(struct.pack(">I4sQ", 1, b"mdat", 16 + total))
        for start, size in chunks:
            starts.append(file.tell())
            source.seek(start)
            file.writelines(source.read(min(PIECE, size - at)) for at in range(0, size, PIECE))
        places = table[b"stco|co64"]
        places.kind = b"co64"
        set_starts(places, starts)

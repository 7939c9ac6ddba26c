"""The Multi-Picture Format index, by which a JPEG carries previews, gain maps and other views."""

import struct
from typing import NamedTuple

from palette_bary.errors import FileError
from palette_bary.files.images import segments
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.segments import Segment
from palette_bary.files.metadata import exif, thumbnails

PREFIX = b"MPF\0"
ENTRIES = 0xB002
MOST_IMAGES = 64
PREVIEW_CLASS = 1
PREVIEW_SIDE = 640
GAIN_MAP_SIGNS = (b"hdr-gain-map", b"HDRGainMap", b"hdrgainmap", b"urn:iso:std:iso:ts:21496")


class Companions(NamedTuple):
    """The images after the first, each with whether it is a preview, and where they lie."""

    images: list[tuple[bytes, bool]]
    start: int
    end: int


def read(index: Segment, data: bytes) -> Companions:
    directory = exif.parse(index.payload[len(PREFIX) :])
    table = directory.entries.get(ENTRIES, exif.Entry(0, b"")).data
    if not table or len(table) % 16 or len(table) > 16 * MOST_IMAGES:
        raise FileError("its multi-picture index is damaged")
    entries = list(struct.iter_unpack(exif.sign(directory.order) + "4I", table))
    images, starts, end = [], [], 0
    for kind, size, offset, _ in entries[1:]:
        start = index.offset + len(PREFIX) + offset
        image = data[start : start + size]
        is_preview = kind >> 16 & 0xFF == PREVIEW_CLASS
        if len(image) == size and image.startswith(segments.START):
            images.append((image, is_preview))
            starts.append(start)
            end = max(end, start + size)
            if sum(len(image) for image, _ in images) > len(data):
                raise FileError("its multi-picture index points to overlapping images")
        elif is_preview:  # Many tools drop the preview but leave the index. It can be redrawn.
            images.append((b"", True))
        else:
            raise FileError("its multi-picture index points to missing images")
    return Companions(images, min(starts, default=0), end)


def is_another_view(image: bytes, is_preview: bool) -> bool:
    """Whether the image shows the scene in color, as a stereo pair's second half does."""
    if not image:  # A missing preview.
        return False
    is_gray = len(segments.parse(image).frame.components) == 1
    return not (is_preview or is_gray or any(sign in image for sign in GAIN_MAP_SIGNS))


def renewed(companions: Companions, picture: Picture) -> list[bytes]:
    images = []
    for image, is_preview in companions.images:
        if not image:
            rows, columns = picture.frames[0].shape[:2]
            scale = min(1, PREVIEW_SIDE / max(rows, columns))
            image = thumbnails.preview(picture, round(columns * scale), round(rows * scale))
        elif is_preview and picture.changed:
            old = segments.parse(image)
            kept = b"".join(part.packed() for part in old.metadata if part.marker != segments.APP14)
            new = segments.parse(thumbnails.preview(picture, old.frame.width, old.frame.height))
            image = segments.START + kept + new.coding
        images.append(image)
    return images


def reindexed(index: Segment, offset: int, first_size: int, images: list[bytes]) -> Segment:
    """The index for a file in which its payload is at `offset`, and `images` follow the first."""
    directory = exif.parse(index.payload[len(PREFIX) :])
    payload, at = bytearray(index.payload), len(PREFIX) + directory.entries[ENTRIES].offset
    start = 0
    for number, size in enumerate([first_size, *map(len, images)]):
        relative = start and start - offset - len(PREFIX)
        struct.pack_into(
            exif.sign(directory.order) + "2I", payload, at + 16 * number + 4, size, relative
        )
        start += size
    return Segment(index.marker, bytes(payload))

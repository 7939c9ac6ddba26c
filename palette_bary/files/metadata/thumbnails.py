"""Replaces the previews inside metadata, so that none is left in the old colors."""

import io
import re

from PIL import Image

from palette_bary.errors import FileError
from palette_bary.files.images import segments
from palette_bary.files.images.picture import Picture

JPEG_START = re.compile(rb"\xff\xd8\xff[\xc0-\xfe]")
LARGEST_SIDE = 4096
MOST_PREVIEW_PIXELS = 100_000_000
LEAST_COUNTED_PIXELS = 100_000  # Drawing even the smallest preview takes some time.


def preview(picture: Picture, width: int, height: int, quality: int = 85) -> bytes:
    """A JPEG of exactly this size, with black bars if its shape is not the picture's."""
    width, height = (max(1, min(side, LARGEST_SIDE)) for side in (width, height))
    picture.preview_pixels += max(width * height, LEAST_COUNTED_PIXELS)
    if picture.preview_pixels > MOST_PREVIEW_PIXELS:
        raise FileError("it has too many previews to redraw; pass --strip-metadata")
    rows, columns = picture.frames[0].shape[:2]
    scale = min(width / columns, height / rows)
    small = picture.reduced(max(1, round(columns * scale)), max(1, round(rows * scale)))
    canvas, result = Image.new("RGB", (width, height)), io.BytesIO()
    canvas.paste(small, ((width - small.width) // 2, (height - small.height) // 2))
    canvas.save(result, "JPEG", quality=quality, optimize=True)
    return result.getvalue()


def renewed(blob: bytes, picture: Picture) -> bytes:
    """Redraw each JPEG within `blob` in the very bytes that it took, so that no offset moves.

    That covers the EXIF thumbnail, Photoshop's, and those in MakerNotes, without knowing any of
    their layouts.
    """
    result, at = bytearray(blob), 0
    for _ in range(8):
        if not (found := JPEG_START.search(blob, at)):
            break
        try:
            old = segments.parse(blob, found.start())
        except FileError:
            at = found.end()
            continue
        old_size, at = old.end - found.start(), old.end
        tries = (
            preview(picture, old.frame.width, old.frame.height, quality)
            for quality in (85, 65, 40, 15, 1)
        )
        new = next((jpeg for jpeg in tries if len(jpeg) <= old_size), b"")
        result[found.start() : at] = new.ljust(old_size, b"\0")
    return bytes(result)

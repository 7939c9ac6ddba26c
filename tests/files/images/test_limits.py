"""Small files that would take far more time or memory than their images are worth."""

import struct
import zlib

import pytest

from palette_bary.files.images import chunks, segments
from palette_bary.files.images.reading import read_picture
from palette_bary.files.metadata.tiff_tags import StorageTag
from tests.files.images.checks import sample
from tests.helpers import save_png, swap_colors
from tests.samples import RGB, by_pillow, by_tifffile

JPEG = by_pillow(RGB, "JPEG", progressive=True)
GIF_HEADER = b"GIF89a" + struct.pack("<2H3B", 1, 1, 0x80, 0, 0) + bytes(6)


def gif_frame(side):
    return b"," + struct.pack("<4HB", 0, 0, side, side, 0) + b"\2\2\x44\1\0"


def png_with(*extra):
    header, *body = chunks.parse(by_pillow(RGB, "PNG"))
    return chunks.packed([header, *extra, *body])


def compressed_text(key, megabytes):
    return b"zTXt", key + b"\0\0" + zlib.compress(b" " * (megabytes << 20), 1)


def jpeg_with(payload, count):
    return JPEG[:2] + segments.Segment(0xE5, payload).packed() * count + JPEG[2:]


def tiff_with_huge_tile():
    data = by_tifffile(RGB, tile=(80, 80), compression="zlib")
    for tag in (StorageTag.TILE_WIDTH, StorageTag.TILE_LENGTH):
        data = data.replace(*(struct.pack("<2H2I", tag, 4, 1, side) for side in (80, 32_000)))
    return data


EXCESSES = {
    "text.png": (
        lambda: png_with(
            compressed_text(b"Comment", 40), compressed_text(b"XML:com.adobe.xmp", 40)
        ),
        "over 64 MB",
    ),
    "chunks.png": (lambda: png_with(*[(b"noNe", b"")] * 500_001), "500,000 chunks"),
    "segments.jpg": (lambda: jpeg_with(b"", 20_000), "20,000 segments"),
    "scans.jpg": (
        lambda: JPEG[:-2] + JPEG[JPEG.rindex(b"\xff\xda") : -2] * 200 + segments.END,
        "200 scans",
    ),
    "previews.jpg": (lambda: jpeg_with(JPEG, 1001), "too many previews"),
    "frames.gif": (lambda: GIF_HEADER + gif_frame(1) * 50_001 + b";", "50,001 frames"),
    "growing.gif": (lambda: GIF_HEADER + gif_frame(1) + gif_frame(9000) * 9 + b";", "limit is 300"),
    "blocks.gif": (lambda: GIF_HEADER + b"!\xfe\0" * 500_001 + b";", "500,000 blocks"),
    "boxes.avif": (lambda: by_pillow(RGB, "AVIF") + b"\0\0\0\x08free" * 100_000, "100,000 boxes"),
    "tile.tif": (tiff_with_huge_tile, "limit is 300"),
}


@pytest.mark.parametrize("name", EXCESSES)
def test_a_limit_holds_for_the_whole_file(name):
    make, cause = EXCESSES[name]
    assert cause in swap_colors(sample(name, make())).error


def test_of_repeated_text_only_the_chunk_that_is_used_is_unpacked():
    path = save_png(RGB, "a.png", *[compressed_text(b"Comment", 40)] * 10)
    assert len(read_picture(path).metadata.comment) == 40 << 20

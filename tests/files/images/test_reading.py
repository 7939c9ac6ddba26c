import os
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from palette_bary import FileError
from palette_bary.files.images import chunks
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import NAMES, sample, with_chunk
from tests.helpers import load, swap_colors
from tests.samples import (
    ICC,
    RGB,
    RGB16,
    by_pillow,
    by_tifffile,
    samples,
)


def test_the_format_comes_from_the_content():
    assert load(swap_colors(sample("really-png.jpg", samples()["tagged.png"])).output).shape[2] == 4


def huge_jpeg():
    data = samples()["progressive.jpg"]
    at = data.index(b"\xff\xc2") + 5
    return data[:at] + struct.pack(">2H", 20_000, 20_000) + data[at + 4 :]


REFUSALS = {
    "empty.jpg": (b"", "empty"),
    "text.png": (b"hello", "not an image"),
    "photo.nef": (by_tifffile(RGB), "camera RAW.*export a 16-bit TIFF"),
    "dng.tif": (by_tifffile(RGB, extratags=[(50706, 1, 4, b"\1\4\0\0")]), "camera RAW"),
    "pq.png": (with_chunk("rgba16.png", b"cICP", bytes([9, 16, 0, 1])), "PQ HDR"),
    "narrow.png": (with_chunk("rgba16.png", b"cICP", bytes([1, 1, 0, 0])), "narrow-range"),
    "critical.png": (with_chunk("rgba16.png", b"NEWt", b"?"), "critical chunk, NEWt"),
    "ios.png": (chunks.packed([(b"CgBI", bytes(4)), (b"IHDR", bytes(13))]), "CgBI"),
    "long-and-large.png": (
        with_chunk("animated.png", b"acTL", struct.pack(">2I", 49_000, 0)).replace(
            struct.pack(">2I", *RGB.shape[1::-1]), struct.pack(">2I", 100, 100), 1
        ),
        "the limit is 300",
    ),
    "hlg.avif": (
        imagecodecs.avif_encode(RGB16 >> 6, bitspersample=10, primaries=9, transfer=18),
        "HLG HDR",
    ),
    "cmyk.jpg": (by_pillow(Image.fromarray(RGB).convert("CMYK"), "JPEG"), "CMYK"),
    "cmyk.tif": (by_pillow(Image.fromarray(RGB).convert("CMYK"), "TIFF"), "CMYK"),
    "float.tif": (by_tifffile(RGB.astype(np.float32), photometric="rgb"), "floating-point"),
    "pages.tif": (by_tifffile(np.stack([RGB, RGB])), "several pages"),
    "channels.tif": (
        by_tifffile(RGB).replace(b"\x15\1\3\0\1\0\0\0\3", b"\x15\1\3\0\1\0\0\0\1"),
        "disagree",
    ),
    "deep.ppm": (by_pillow(RGB, "PPM"), "PPM"),
    "profile.jpg": (by_pillow(RGB, "JPEG", icc_profile=b"nonsense"), "ICC profile"),
    "pq.jpg": (by_pillow(RGB, "JPEG", icc_profile=ICC + b"ITUR_2100_PQ_FULL"), "PQ HDR"),
    "huge.jpg": (huge_jpeg(), "400 megapixels"),
    "huge.png": (
        with_chunk("rgba16.png", b"IHDR", struct.pack(">2I5B", 10**5, 10**5, 8, 2, 0, 0, 0)),
        "the limit is 300",
    ),
    "long.png": (
        with_chunk("animated.png", b"acTL", struct.pack(">2I", 10**6, 0)),
        "1,000,000 frames",
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_what_is_not_supported_is_refused_by_name(name):
    with pytest.raises(FileError, match=REFUSALS[name][1]):
        read_picture(sample(name, REFUSALS[name][0]))


@pytest.mark.parametrize(
    "name", [name for name in NAMES if name not in ("preview.jpg", "gain-map.jpg")]
)
@pytest.mark.parametrize("share", [0.1, 0.6, 0.97])
def test_truncated_files_fail(name, share):
    file = swap_colors(sample(name, samples()[name][: int(share * len(samples()[name]))]))
    assert file.status == "failed" and not Path("recolored").exists()


@pytest.mark.filterwarnings("ignore")
@settings(
    max_examples=int(os.environ.get("PALETTE_BARY_FUZZ", 600)),
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from(NAMES),
    st.lists(
        st.tuples(st.integers(0, 1500), st.integers(0, 4), st.binary(max_size=4)),
        min_size=1,
        max_size=4,
    ),
    st.sampled_from([None, None, "jpeg", "tiff"]),
)
def test_a_damaged_file_gives_an_error_or_a_whole_output(name, edits, kind):
    def damaged(data):
        data = bytearray(data)
        for at, cut, junk in edits:
            at %= len(data) or 1
            data[at : at + (len(junk) if cut else 0)] = junk
        return bytes(data)

    data = samples()[name]
    if name.endswith(".png"):  # Damage within a chunk, or only the checksum would be tested.
        parts = chunks.parse(data)
        number = edits[0][0] % len(parts)
        parts[number] = parts[number]._replace(data=damaged(parts[number].data))
    file = swap_colors(
        sample(name, chunks.packed(parts) if name.endswith(".png") else damaged(data)), format=kind
    )
    assert file.error or read_picture(file.output).frames[0].size

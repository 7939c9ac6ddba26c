import io
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from palette_bary import FileError
from palette_bary.files.images import jpeg, segments
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import sample
from tests.helpers import load, needs, save, swap_colors
from tests.samples import (
    RGB,
    by_pillow,
    samples,
)


def test_a_jpeg_keeps_its_quality_but_never_a_low_one():
    def coding(path):
        with Image.open(path) as image:
            return np.array(image.quantization[0]), image.layer, image.info.get("progressive")

    for name in ("tagged.jpg", "progressive.jpg"):
        np.testing.assert_equal(coding(swap_colors(sample(name)).output), coding(name))
    assert (
        coding(swap_colors(save(RGB, "low.jpg", quality=40)).output)[0] < coding("low.jpg")[0]
    ).all()
    assert (coding(swap_colors("low.jpg", quality=40).output)[0] == coding("low.jpg")[0]).all()


@given(
    st.lists(
        st.builds(
            segments.Segment,
            st.sampled_from([*range(0xE0, 0xF0), 0xFE]),
            st.binary(max_size=40) | st.just(b"\xff\xd9\xff\xd8"),
        )
    )
)
def test_jpeg_segments_survive_a_round_trip(parts):
    coding = segments.parse(samples()["progressive.jpg"]).coding
    stream = segments.parse(
        segments.START + b"".join(part.packed() for part in parts) + coding + b"rest"
    )
    assert [part[:2] for part in stream.metadata] == [
        part[:2] for part in parts
    ] and stream.coding == coding


BASELINE = by_pillow(RGB, "JPEG", quality=90)
PROGRESSIVE = samples()["progressive.jpg"]
RESTARTS = by_pillow(RGB, "JPEG", restart_marker_rows=1)
GRAY = by_pillow(RGB[..., 0], "JPEG", quality=90)


def inserted(data, marker, junk=b"stray bytes, not a segment"):
    at = data.index(marker)
    return data[:at] + junk + data[at:]


def cut(data, at=None):
    return data[: at or len(data) * 3 // 4] + segments.END


HARMLESS = {
    "before a table": (BASELINE, inserted(BASELINE, b"\xff\xdb")),
    "before the end": (BASELINE, inserted(BASELINE, segments.END)),
    "before a restart": (RESTARTS, inserted(RESTARTS, b"\xff\xd0")),
    "progressive": (PROGRESSIVE, inserted(PROGRESSIVE, segments.END)),
    "gray": (GRAY, inserted(GRAY, segments.END)),
    "JFIF version": (BASELINE, BASELINE.replace(b"JFIF\0\1", b"JFIF\0\3")),
    "unknown Adobe transform": (
        BASELINE,
        BASELINE.replace(b"\xe0\0\x10JFIF\0\1\1\0\0\1\0\1", b"\xee\0\x10Adobe\0\x64\0\0\0\0\7"),
    ),
    "scan parameters": (BASELINE, BASELINE.replace(b"\x11\x00\x3f\x00", b"\x11\x00\x00\x00")),
}


@pytest.mark.parametrize("quirk", HARMLESS)
def test_a_harmless_quirk_changes_no_pixel_and_hides_no_cut(quirk):
    clean, quirky = HARMLESS[quirk]
    assert quirky != clean
    picture = read_picture(sample("a.jpg", quirky))
    assert (picture.color(picture.frames[0]) == load(io.BytesIO(clean), "RGB")).all()
    with pytest.raises(FileError, match="truncated or damaged"):
        read_picture(sample("cut.jpg", cut(quirky)))


@pytest.mark.parametrize(
    "data",
    [cut(PROGRESSIVE, PROGRESSIVE.rindex(b"\xff\xda")), cut(RESTARTS, RESTARTS.index(b"\xff\xd1"))],
    ids=["between scans", "at a restart"],
)
def test_a_clean_cut_fails(data):
    with pytest.raises(FileError, match="truncated or damaged"):
        read_picture(sample("cut.jpg", data))


def test_a_flat_gray_image_is_not_taken_for_filler():
    frame = read_picture(save(np.full((16, 16, 3), 128, np.uint8), "a.jpg")).frames[0]
    assert frame.shape == (16, 16, 4) and frame.flags.writeable and (frame[..., :3] == 128).all()


@needs("ffmpeg")
@pytest.mark.parametrize("layout", ["yuvj422p", "yuvj444p"])
def test_the_unusual_sampling_factors_that_ffmpeg_writes(layout):
    source = save(RGB, "a.png")
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, "-pix_fmt", layout, "a.jpg"], check=True)
    assert (read_picture(Path("a.jpg")).frames[0][..., :3] == load("a.jpg")).all()
    with pytest.raises(FileError, match="truncated or damaged"):
        read_picture(sample("cut.jpg", cut(Path("a.jpg").read_bytes())))


def test_the_size_comes_from_the_header_alone():
    comments = segments.Segment(segments.COMMENT, bytes(60_000)).packed() * 3
    file = io.BytesIO(inserted(BASELINE, b"\xff\xdb", comments) + bytes(5_000_000))
    assert jpeg.pixel_count(file) == RGB[..., 0].size and file.tell() < 400_000

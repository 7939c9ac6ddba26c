import io
import json
import os
import struct
import subprocess
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from palette_bary import FileError, average, match
from palette_bary.color.arrays import to_unit
from palette_bary.files.images import chunks, segments
from palette_bary.files.images.formats import FORMATS
from palette_bary.files.images.reading import read_picture
from tests.helpers import load, needs, photo, rms, save, save_png, swap_colors
from tests.samples import (
    ALPHA,
    DURATIONS,
    ICC,
    RGB,
    RGB16,
    RGBA,
    by_pillow,
    by_tifffile,
    multi_picture,
    samples,
)

NAMES = list(samples())


def sample(name, data=None):
    Path(name).write_bytes(samples()[name] if data is None else data)
    return Path(name)


def traits(picture):
    frame = picture.frames[0]
    return (
        picture.format,
        frame.shape[:2],
        frame.dtype,
        picture.has_alpha,
        picture.orientation,
        picture.space,
        picture.lossless,
        picture.durations,
        picture.plays,
        picture.palette is None,
    )


def colors(picture):
    return picture.color(to_unit(np.array(picture.frames))) * 255


def assert_only_colors_differ(old, new):
    assert traits(new) == traits(old)
    if old.has_alpha:
        assert (np.array(new.frames)[..., -1] == np.array(old.frames)[..., -1]).all()


@pytest.mark.parametrize("name", NAMES)
def test_only_the_colors_change(name):
    file = swap_colors(sample(name))
    old, new = read_picture(file.input), read_picture(file.output)
    assert_only_colors_differ(old, new)
    assert new.is_gray == old.is_gray
    assert rms(colors(new), colors(old)[..., ::-1]) <= (0.01 if old.lossless else 8)


@pytest.mark.parametrize("name", NAMES)
def test_stripping_at_strength_zero_keeps_the_pixels_the_space_and_the_orientation(name):
    file = swap_colors(sample(name), strength=0, strip_metadata=True)
    old, new = read_picture(file.input), read_picture(file.output)
    assert not any(
        secret in file.output.read_bytes()
        for secret in (b"Maker", b"Rating", b"hello", b"cups", b"private", b"Note")
    )
    assert (new.space, new.orientation) == (old.space, old.orientation)
    assert rms(colors(new), colors(old)) <= (8 if old.format in ("avif", "heic") else 0)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize(
    "name", ["tagged.jpg", "tagged.tif", "planar16.tif", "indexed.tif", "inverted.tif"]
)
def test_conversion_keeps_the_look(name, kind):
    def seen(picture):
        return picture.upright(picture.space.to_working(colors(picture)[0] / 255)).clip(0, 1) * 255

    file = swap_colors(sample(name), format=kind, strength=0)
    old, new = read_picture(file.input), read_picture(file.output)
    assert new.format == kind and rms(seen(new), seen(old)) < (
        15 if kind in ("webp", "heic") else 10
    )
    for key, label in (("exif", "EXIF"), ("xmp", "XMP"), ("iptc", "IPTC")):
        if getattr(old.metadata, key) and not getattr(new.metadata, key):
            assert label in " ".join(file.warnings)


def test_what_a_format_cannot_hold_is_named_or_refused():
    warnings = " ".join(swap_colors(sample("rgba16.png"), format="jpeg").warnings)
    assert "flattened onto white" in warnings and "reduced to 8 bits" in warnings
    assert "text, prVt chunk" in swap_colors(sample("tagged.png"), format="tiff").warnings[0]
    assert "can't hold an animation" in swap_colors(sample("animated.gif"), format="jpeg").error


@needs("exiftool")
@pytest.mark.parametrize(
    "name",
    [
        "tagged.jpg",
        "preview.jpg",
        "gain-map.jpg",
        "tagged.png",
        "tagged.tif",
        "planar16.tif",
        "lossless.webp",
    ],
)
def test_exiftool_lists_the_same_tags(name):
    assert_same_tags(swap_colors(sample(name)))


def assert_same_tags(file):
    listing = subprocess.run(
        ["exiftool", "-j", "-a", "-G1", "-n", "--System:all", file.input, file.output],
        capture_output=True,
        check=True,
    )
    layout = (
        "SourceFile",
        "Strip",
        "MPImageLength",
        "MPImageStart",
        "PreviewImage",
        "ThumbnailOffset",
        "ByteOrder",
        "Warning",
        "SamplesPerPixel",
    )
    old, new = (
        {key: value for key, value in tags.items() if not any(word in key for word in layout)}
        for tags in json.loads(listing.stdout)
    )
    assert old == new and len(old) > 10


@pytest.mark.parametrize(
    ("name", "kind"),
    [("tagged.jpg", None), ("tagged.jpg", "png"), ("lossless.webp", None), ("preview.jpg", None)],
)
def test_thumbnails_get_the_new_colors(name, kind):
    data = swap_colors(sample(name), format=kind).output.read_bytes()
    red, _, blue = load(io.BytesIO(data[data.index(b"\xff\xd8\xff", 2) :])).mean((0, 1))
    assert blue > red + 50


@pytest.mark.parametrize("left", [0, 200])
def test_a_preview_that_another_tool_cut_off_is_redrawn(left):
    data = samples()["preview.jpg"]
    file = swap_colors(sample("a.jpg", data[: segments.parse(data).end + left]))
    with Image.open(file.output) as image:
        image.seek(1)
        assert rms(image, RGB[..., ::-1]) < 20 and not file.warnings


def test_gain_maps_and_trailers_are_carried_and_second_views_are_reported():
    file = swap_colors(sample("a.jpg", samples()["gain-map.jpg"] + b"\xff\xd8 or a motion clip"))
    assert file.output.read_bytes().endswith(b"motion clip") and "not recolored" in file.warnings[0]
    with Image.open(file.output) as image:
        image.seek(1)
        assert np.abs(np.asarray(image) - ALPHA.astype(int)).mean() < 12
    stereo = swap_colors(sample("stereo.mpo", multi_picture(RGB)))
    assert "first of its views" in stereo.warnings[0] and b"MPF\0" not in stereo.output.read_bytes()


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


@pytest.mark.parametrize("name", ["indexed.png", "indexed.tif", "indexed.bmp", "animated.gif"])
@pytest.mark.filterwarnings("ignore:Palette images")
def test_indexed_files_keep_their_indices(name):
    output = swap_colors(sample(name)).output
    assert (load(output) == load(name)).all() and (
        load(output, "RGB") == load(name, "RGB")[..., ::-1]
    ).all()
    mask = save(ALPHA // 128 * 255, "mask.png")
    masked = load(swap_colors(name, apply_mask=mask).output, "RGB")
    assert (
        rms(
            masked,
            np.where(ALPHA[..., None] > 127, load(name, "RGB")[..., ::-1], load(name, "RGB")),
        )
        < 12
    )


@pytest.mark.parametrize("kind", ["png", "webp", "gif", "avif"])
def test_animations_keep_their_timing_in_any_format(kind):
    picture = read_picture(swap_colors(sample("animated.png"), format=kind).output)
    assert picture.durations == DURATIONS and picture.plays == (0 if kind == "avif" else 2)


def test_tiff_channels_mean_what_their_tags_say():
    assert (
        tifffile.imread(swap_colors(sample("extra.tif")).output) == RGBA[..., [2, 1, 0, 3]]
    ).all()
    assert not read_picture(Path("extra.tif")).has_alpha
    assert (read_picture(sample("inverted.tif")).frames[0][..., 0] == 255 - ALPHA).all()
    assert (
        rms(read_picture(sample("premultiplied.tif")).frames[0][ALPHA > 128], RGBA[ALPHA > 128])
        < 1.5
    )


def test_tifffile_reads_our_output_in_the_right_shape():
    assert (
        tifffile.imread(swap_colors(sample("planar16.tif")).output)
        == np.moveaxis(RGB16, 2, 0)[::-1]
    ).all()
    file = match(sample("inverted.tif"), save(photo(), "to.png"), effort="fast").files[0]
    with tifffile.TiffFile(file.output) as tiff:
        assert tiff.asarray().shape == RGB.shape and not tiff.is_shaped


def test_a_16_bit_ramp_keeps_its_depth():
    ramp = np.linspace(0, 65535, 4000).astype(np.uint16).reshape(1, -1, 1).repeat(3, 2)
    file = match(save_png(ramp, "ramp.png"), save(photo(), "to.png"), effort="fast").files[0]
    assert len(np.unique(imagecodecs.imread(file.output)[..., 0])) > 2000


def test_the_format_comes_from_the_content():
    assert load(swap_colors(sample("really-png.jpg", samples()["tagged.png"])).output).shape[2] == 4


def test_a_portrait_turns_upright_once_where_there_is_no_exif():
    upright = np.asarray(
        ImageOps.exif_transpose(
            Image.open(save(RGB, "a.png", exif=Image.open(sample("tagged.jpg")).getexif()))
        )
    )
    assert (load(swap_colors("a.png", format="bmp").output) == upright[..., ::-1]).all()


def huge_jpeg():
    data = samples()["progressive.jpg"]
    at = data.index(b"\xff\xc2") + 5
    return data[:at] + struct.pack(">2H", 20_000, 20_000) + data[at + 4 :]


def with_chunk(name, kind, data):
    parts = chunks.parse(samples()[name])
    return chunks.packed(
        [chunks.Chunk(kind, data), *parts[1:]]
        if kind == b"IHDR"
        else [
            parts[0],
            chunks.Chunk(kind, data),
            *(part for part in parts[1:] if part.kind != kind),
        ]
    )


REFUSALS = {
    "empty.jpg": (b"", "empty"),
    "text.png": (b"hello", "not an image"),
    "photo.nef": (by_tifffile(RGB), "camera RAW.*export a 16-bit TIFF"),
    "dng.tif": (by_tifffile(RGB, extratags=[(50706, 1, 4, b"\1\4\0\0")]), "camera RAW"),
    "pq.png": (with_chunk("rgba16.png", b"cICP", bytes([9, 16, 0, 1])), "PQ HDR"),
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
        "the limit is 300",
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


CORPUS = os.environ.get("PALETTE_BARY_FILES")


@pytest.mark.skipif(not CORPUS, reason="PALETTE_BARY_FILES names no folder of awkward files")
def test_a_corpus_of_awkward_files():
    """The folder has a MANIFEST.tsv, whose first and last columns are a file and what to expect."""
    rows = [line.split("\t") for line in Path(CORPUS, "MANIFEST.tsv").read_text().splitlines()[1:]]
    for name, *_, special, expected in rows:
        if "slow test" in special or expected.startswith(("skipped", "ignored")):
            continue
        file = swap_colors(Path(CORPUS, name))
        must_fail = expected.startswith(
            ("refused as", "clear error", "this file fails", "as truncated")
        )
        if must_fail or file.error:
            assert file.error and (must_fail or "refus" in expected or "HDR" in file.error), name
            continue
        old, new = read_picture(file.input), read_picture(file.output)
        assert_only_colors_differ(old, new)
        assert rms(colors(new), colors(old)[..., ::-1]) <= (0.01 if old.lossless else 9), name
    spaces = [
        "ref_srgb8.png",
        "icc_p3.jpg",
        "icc_adobe.jpg",
        "adobe_by_exif_only.jpg",
        "prophoto16.png",
        "cicp_p3.png",
        "gama_linear16.png",
    ]
    assert (
        average(
            [Path(CORPUS, "gen", name) for name in spaces], no_images=True, effort="fast"
        ).agreement.before
        < 3
    )

from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from palette_bary import apply, deflicker, harmonize, match
from palette_bary.color.lut import grid
from palette_bary.files.metadata.tiff_tags import Tag
from tests.clips import lut_file, pan
from tests.helpers import FAST, photo, save

GRAY = pan(6)[..., 1].astype(np.uint16) * 257
IMAGEJ = {
    "axes": "TYX",
    "finterval": 2.5,
    "unit": "um",
    "Info": "Sample 7",
    "Labels": list("abcdef"),
}
STACKS = {
    "imagej.tif": (
        GRAY,
        {"imagej": True, "metadata": IMAGEJ, "resolution": (3, 3)},
    ),
    "cells.ome.tif": (
        GRAY,
        {"metadata": {"axes": "ZYX", "Name": "Sample 7"}, "compression": "lzw"},
    ),
    "color.tif": (pan(6), {"photometric": "rgb", "byteorder": ">", "bigtiff": True}),
}


@pytest.mark.parametrize("name", STACKS)
def test_every_page_is_recolored_and_the_description_is_kept(name):
    pixels, options = STACKS[name]
    tifffile.imwrite(name, pixels, **options)
    (file,) = apply(lut_file(1 - grid(2)), name).files
    assert not file.warnings
    with tifffile.TiffFile(name) as old, tifffile.TiffFile(file.output) as new:
        assert (new.asarray() == ~pixels).all() and new.series[0].axes == old.series[0].axes
        assert new.imagej_metadata == old.imagej_metadata
        assert (new.series[0].dataoffset is None) == (old.series[0].dataoffset is None)
        for trait in ("description", "resolution", "resolutionunit", "compression"):
            assert getattr(new.pages[0], trait) == getattr(old.pages[0], trait)
    stripped = apply("look.cube", name, strip_metadata=True, overwrite=True).files[0].output
    assert b"Sample" not in stripped.read_bytes().replace(b"\0", b"")
    assert (tifffile.imread(stripped) == ~pixels).all()


def test_a_gray_stack_stays_gray():
    tifffile.imwrite("a.tif", GRAY)
    (file,) = match("a.tif", save(photo("rocket"), "to.png"), **FAST).files
    assert tifffile.imread(file.output).shape == GRAY.shape and "only its tones" in file.warnings[0]


def test_twelve_bit_pages_are_steadied():
    gains = np.exp(np.random.default_rng(0).normal(0, 0.06, (16, 1, 1)))
    tifffile.imwrite("a.tif", np.uint16(pan(16)[..., 1] * 12.0 * gains))
    steady = tifffile.imread(deflicker("a.tif").files[0].output)
    jitter = np.diff(np.log(steady.mean((1, 2))), 2).std()
    assert jitter < np.diff(np.log(gains.ravel()), 2).std() / 8 and steady.max() < 4096


def test_what_is_no_stack_of_frames_is_refused():
    tifffile.imwrite("channels.tif", GRAY[:2], imagej=True, metadata={"axes": "CYX"})
    tifffile.imwrite("listless.tif", GRAY, imagej=True, truncate=True, metadata={"axes": "TYX"})
    Path("listless.tif").write_bytes(Path("listless.tif").read_bytes()[:-60000])
    tifffile.imwrite("shaped.tif", GRAY, truncate=True)
    Path("shaped.tif").write_bytes(Path("shaped.tif").read_bytes()[:-60000])
    tifffile.imwrite("whole.tif", GRAY, compression="lzw")
    Path("cut.tif").write_bytes(Path("whole.tif").read_bytes()[:-60000])
    for page in (GRAY[0], GRAY[1, :50]):
        tifffile.imwrite("sizes.tif", page, append=True)
    causes = {"channels": "channels", "sizes": "size"}
    causes |= dict.fromkeys(("listless", "shaped", "cut"), "truncated")
    report = apply(lut_file(), [f"{name}.tif" for name in causes])
    assert all(
        cause in file.error for cause, file in zip(causes.values(), report.files, strict=True)
    )
    assert "stays a TIFF" in apply("look.cube", "whole.tif", format="png").files[0].error


GAINS = np.array([0.9, 0.95, 0.85], np.float32)
# The options that make each kind of stack, and the axes that it can have before a page's own.
DESCRIPTIONS = {
    "none": ({"metadata": None}, ["I"]),
    "tifffile": ({}, ["T", "Z", "TZ", "Q"]),
    "tifffile, unlisted": ({"truncate": True}, ["T", "TZ"]),
    "ImageJ": ({"imagej": True}, ["T", "Z", "TZ"]),
    "ImageJ, unlisted": ({"imagej": True, "truncate": True}, ["T", "TZ"]),
    "OME": ({"ome": True}, ["T", "Z", "TZ", "ZT"]),
}
PAGES = {
    "gray": ("YX", {"photometric": "minisblack"}),
    "RGB": ("YXS", {"photometric": "rgb"}),
    "RGBA": ("YXS", {"photometric": "rgb", "extrasamples": ["unassalpha"]}),
    "planar": ("SYX", {"photometric": "rgb", "planarconfig": "separate"}),
}
CODINGS = [
    {},
    {"compression": "lzw", "predictor": True},
    {"compression": "zlib", "tile": (16, 16)},
    {"compression": "zstd"},
    {"compression": "packbits", "rowsperstrip": 5},
]


@pytest.mark.parametrize("description", DESCRIPTIONS)
@settings(max_examples=20)
@given(data=st.data())
def test_every_plane_of_every_layout_goes_through_a_gentle_lut(description, data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    options, outer_axes = DESCRIPTIONS[description]
    is_imagej, is_unlisted = "imagej" in options, "truncate" in options
    kind = one_of("gray", "RGB") if is_imagej else one_of(*PAGES)
    bits = one_of(8, 16) if is_imagej or is_unlisted else one_of(8, 16, 12)
    if is_imagej and kind == "RGB":
        bits = 8
    axes = one_of(*outer_axes) + PAGES[kind][0]
    options = {"metadata": {"axes": axes}, "byteorder": one_of("<", ">")} | options | PAGES[kind][1]
    if bits == 12:
        options["bitspersample"] = 12
    elif not is_unlisted:
        options |= one_of(*CODINGS)
    lengths = {"Y": one_of(16, 21), "X": one_of(17, 32), "S": 3 + (kind == "RGBA"), "Z": 2}
    shape = [lengths.get(axis) or one_of(2, 3, 5) for axis in axes]
    pixels = np.random.default_rng(0).integers(0, 2**bits, shape, "u1" if bits == 8 else "u2")
    tifffile.imwrite("a.tif", pixels, bigtiff=not is_imagej and one_of(False, True), **options)
    pixels = tifffile.imread("a.tif")  # Packed big-endian samples don't come back as they went in.

    gains = np.full(3, 0.9, np.float32) if kind == "gray" else GAINS
    strip = one_of(False, True)
    (file,) = apply(lut_file(grid(2) * gains), "a.tif", overwrite=True, strip_metadata=strip).files
    assert (file.error, file.warnings) == (None, ())
    along_samples = [-1 if axis == "S" else 1 for axis in axes]
    expected = pixels * np.array([*gains, 1])[: lengths["S"] if "S" in axes else 1].reshape(
        along_samples
    )
    with tifffile.TiffFile("a.tif") as old, tifffile.TiffFile(file.output) as new:
        assert new.series[0].shape == pixels.shape and new.series[0].axes == old.series[0].axes
        assert np.abs(new.asarray() - expected).max() < 0.6
        assert (len(new.pages), new.byteorder) == (len(old.pages), old.byteorder)
        for trait in ("planarconfig", "bitspersample", "compression", "extrasamples"):
            assert getattr(new.pages[0], trait) == getattr(old.pages[0], trait)


def test_pages_that_were_appended_keep_their_own_tags_and_are_a_sequence():
    for number, page in enumerate(GRAY):
        tifffile.imwrite("a.tif", page, append=True, datetime=f"2020:01:01 00:00:0{number}")
    with tifffile.TiffFile(deflicker("a.tif").files[0].output) as tiff:
        assert [page.datetime.second for page in tiff.pages] == list(range(len(GRAY)))


@pytest.mark.parametrize(
    ("axes", "options", "cause"),
    [
        ("TZYX", {"imagej": True}, "several depths"),
        ("ZTYX", {"ome": True}, "several depths"),
        ("QQYX", {}, "not one sequence"),
        ("ZYX", {"imagej": True}, "depths (slices), not times"),
    ],
)
def test_depths_are_not_frames(axes, options, cause):
    pixels = GRAY.reshape(3, 2, *GRAY.shape[1:]) if len(axes) == 4 else GRAY
    tifffile.imwrite("a.tif", pixels, metadata={"axes": axes}, **options)
    assert cause in deflicker("a.tif").files[0].error
    assert cause in harmonize("a.tif", to=save(pan(1)[0], "to.png")).files[0].error


def test_positions_are_not_frames():
    with tifffile.TiffWriter("a.ome.tif") as tiff:
        for position in (GRAY, GRAY // 2):
            tiff.write(position, metadata={"axes": "TYX"})
    assert "several positions" in deflicker("a.ome.tif").files[0].error


@pytest.mark.parametrize("strip", [False, True])
def test_no_data_marks_stay_in_a_stack(strip):
    pixels = pan(4).clip(1)
    for number, page in enumerate(pixels):
        page[:, : 10 * number + 10] = 0
    tags = [(Tag.GDAL_NO_DATA, "s", 0, "0", True), (315, "s", 0, "An artist", True)]
    tifffile.imwrite("a.tif", pixels, photometric="rgb", compression="lzw", extratags=tags)
    output = apply(lut_file(1 - grid(2)), "a.tif", strip_metadata=strip).files[0].output
    with tifffile.TiffFile(output) as tiff:
        assert (tiff.asarray() == np.where(pixels == 0, 0, (255 - pixels).clip(1))).all()
        assert tiff.pages[0].tags.valueof(Tag.GDAL_NO_DATA) == "0"
    assert (b"artist" in output.read_bytes()) != strip


def test_the_no_data_of_each_page_has_no_vote():
    pixels = np.stack([pan(1)[0].clip(60)] * 4)
    pixels[1:, :, :100] = 0
    tifffile.imwrite(
        "a.tif", pixels, photometric="rgb", extratags=[(Tag.GDAL_NO_DATA, "s", 0, "0")]
    )
    darkest = apply(lut_file(), "a.tif").files[0].swatches[0]
    assert min(bytes.fromhex(darkest[1:])) >= 60


def test_the_tint_in_which_imagej_shows_a_stack_is_kept():
    green = np.outer([0, 1, 0], np.arange(256) * 257).astype(np.uint16)
    tifffile.imwrite("a.tif", GRAY, imagej=True, colormap=green, metadata={"axes": "TYX"})
    with tifffile.TiffFile(apply(lut_file(1 - grid(2)), "a.tif").files[0].output) as tiff:
        assert (tiff.pages[0].colormap == green).all() and (tiff.asarray() == ~GRAY).all()

from pathlib import Path

import numpy as np
import pytest
import tifffile

from palette_bary import match, match_arrays
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import colors, sample
from tests.helpers import photo, rms, save, swap_colors
from tests.samples import (
    ALPHA,
    RGB,
    RGB16,
    RGBA,
    RGBA16,
    by_pillow,
    by_tifffile,
)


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


def in_bands(count, **options):
    pixels = np.dstack([RGBA16, RGBA16])[..., :count]
    data = by_tifffile(pixels, photometric="minisblack", planarconfig="contig", **options)
    return pixels, sample("a.tif", data)


@pytest.mark.parametrize(
    ("extras", "notes"),
    [([0, 0], []), ([0, 0, 2], []), ([0, 0, 0], ["band 4"]), ([0, 0, 0, 2], ["band 4"])],
    ids=["rgb", "alpha", "infrared", "infrared and alpha"],
)
def test_three_bands_tagged_as_gray_are_rgb(extras, notes):
    pixels, path = in_bands(1 + len(extras), extrasamples=extras)
    file = swap_colors(path)
    with tifffile.TiffFile(file.output) as tiff:
        page = tiff.pages[0]
        assert (page.asarray() == np.dstack([pixels[..., 2::-1], pixels[..., 3:]])).all()
        assert page.photometric.name == "MINISBLACK" and list(page.extrasamples) == extras
    assert [warning.partition(" is left unchanged")[0] for warning in file.warnings] == notes


@pytest.mark.parametrize("count", [2, 5, 8])
def test_other_band_counts_are_refused(count):
    _, path = in_bands(count, extrasamples=[0] * (count - 1))
    assert f"with {count} bands" in swap_colors(path).error


@pytest.mark.parametrize("pixels", [RGB, RGB[..., 0]], ids=["rgb", "gray"])
def test_a_jpeg_strip_that_ends_early_fails(pixels):
    data = bytearray(by_pillow(pixels, "TIFF", compression="jpeg", quality=95))
    assert rms(colors(read_picture(sample("a.tif", data)))[0], np.atleast_3d(pixels)) < 10
    middle = data.index(b"\xff\xda") + 500
    data[middle : middle + 2] = b"\xff\xd9"
    assert "truncated or damaged" in swap_colors(sample("cut.tif", data)).error


@pytest.mark.parametrize("pixels", [RGB16, RGBA16, RGB16[..., 0]], ids=["rgb", "alpha", "gray"])
def test_uncompressed_big_endian_samples(pixels):
    tifffile.imwrite("a.tif", pixels, byteorder=">")
    expected = pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    assert (tifffile.imread(swap_colors("a.tif").output) == expected).all()


def test_an_array_from_a_big_endian_file_is_like_any_other():
    tifffile.imwrite("a.tif", RGB16, byteorder=">")
    read, plain = match_arrays([tifffile.imread("a.tif"), RGB16], [photo()], effort="fast")
    assert (read == plain).all()

from pathlib import Path

import numpy as np
import pytest
import tifffile

from palette_bary import apply, deflicker, match
from palette_bary.color.lut import grid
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
    tifffile.imwrite("listless.tif", GRAY, imagej=True, truncate=True)
    tifffile.imwrite("whole.tif", GRAY, compression="lzw")
    Path("cut.tif").write_bytes(Path("whole.tif").read_bytes()[:-60000])
    for page in (GRAY[0], GRAY[1, :50]):
        tifffile.imwrite("sizes.tif", page, append=True)
    causes = {"channels": "channels", "listless": "first page", "cut": "truncated", "sizes": "size"}
    report = apply(lut_file(), [f"{name}.tif" for name in causes])
    assert all(own in file.error for own, file in zip(causes.values(), report.files, strict=True))
    assert "stays a TIFF" in apply("look.cube", "whole.tif", format="png").files[0].error

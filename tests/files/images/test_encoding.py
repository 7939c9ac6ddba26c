import numpy as np
import pytest
from PIL import Image, ImageOps

from palette_bary.files.images.formats import FORMATS
from palette_bary.files.images.reading import read_picture
from tests.files.images.checks import NAMES, assert_only_colors_differ, colors, sample
from tests.helpers import load, rms, save, swap_colors
from tests.samples import (
    ALPHA,
    DURATIONS,
    RGB,
)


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


def test_a_portrait_turns_upright_once_where_there_is_no_exif():
    upright = np.asarray(
        ImageOps.exif_transpose(
            Image.open(save(RGB, "a.png", exif=Image.open(sample("tagged.jpg")).getexif()))
        )
    )
    assert (load(swap_colors("a.png", format="bmp").output) == upright[..., ::-1]).all()

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab

from palette_bary import average, average_arrays, match
from palette_bary.color import spaces
from palette_bary.color.arrays import from_unit, to_unit
from palette_bary.files.images.reading import read_picture
from tests.helpers import load, photo, rms, save, save_png

P3 = spaces.from_cicp(12, 13)
ADOBE = spaces.from_primaries(spaces.ADOBE, 563 / 256)
PROPHOTO = spaces.from_primaries(spaces.PROPHOTO, 1.8)
LINEAR = spaces.from_primaries(spaces.BT709, 1.0)


def stored_in(space, dtype=np.uint8, image=None):
    return from_unit(space.from_working(to_unit(photo() if image is None else image)), dtype)


def profile_chunk(space):
    return b"iCCP", b"name\0\0" + zlib.compress(space.icc)


def as_seen(path):
    picture = read_picture(path)
    return picture.space.to_working(to_unit(picture.color(picture.frames[0])))


def one_photo_in_many_spaces():
    tags = Image.Exif()
    tags[34665] = {40961: 65535, 40965: {1: "R03"}}
    primaries = struct.pack(">8I", *(round(value * 1e5) for value in spaces.ADOBE))
    return [
        save(photo(), "srgb.png"),
        save(stored_in(P3), "p3.tif", icc_profile=P3.icc),
        save_png(stored_in(P3), "cicp.png", (b"cICP", bytes([12, 13, 0, 1]))),
        save(stored_in(ADOBE), "by-exif.jpg", exif=tags, quality=100, subsampling=0),
        save_png(
            stored_in(ADOBE), "chrm.png", (b"gAMA", (45471).to_bytes(4)), (b"cHRM", primaries)
        ),
        save_png(stored_in(PROPHOTO, np.uint16), "prophoto.png", profile_chunk(PROPHOTO)),
        save_png(stored_in(LINEAR, np.uint16), "linear.png", (b"gAMA", (100_000).to_bytes(4))),
    ]


@pytest.mark.parametrize(
    ("space", "expected"),
    [(P3, (0.9175, 0.2003, 0.1386)), (ADOBE, (0.8586, 0, 0)), (PROPHOTO, (0.7022, 0.2757, 0.1035))],
)
def test_srgb_red_has_its_known_values(space, expected):
    np.testing.assert_allclose(space.from_working(np.float32([[1, 0, 0]]))[0], expected, atol=0.01)


def test_one_photo_in_many_spaces_is_already_in_agreement():
    for file in average(one_photo_in_many_spaces()).files:
        assert (
            deltaE_ciede2000(
                rgb2lab(as_seen(file.input).clip(0, 1)), rgb2lab(as_seen(file.output).clip(0, 1))
            ).mean()
            < 1
        )
        assert read_picture(file.output).space == read_picture(file.input).space


@pytest.mark.parametrize(
    "options", [{}, {"format": "webp", "quality": 100}, {"format": "bmp"}, {"strip_metadata": True}]
)
def test_every_space_gets_the_same_look(options):
    paths = [
        path
        for path in one_photo_in_many_spaces()
        if not options.get("format") or path.stem != "linear"
    ]
    first, *others = match(
        paths, save(photo("chelsea"), "cat.png"), effort="fast", jobs=1, **options
    ).files
    assert all(rms(as_seen(file.output) * 255, as_seen(first.output) * 255) < 5 for file in others)
    assert rms(as_seen(first.output) * 255, photo()) > 30


def test_wide_gamut_colors_survive_and_are_saved_in_the_palette():
    vivid = [
        save(photo(name) * np.uint8([1, 1, 0]), f"{name}.png", icc_profile=P3.icc)
        for name in ("coffee", "astronaut")
    ]
    report = average(vivid, save_palette="look.png", effort="fast")
    for path in (report.files[0].output, report.files[1].output.with_name("..") / "look.png"):
        assert np.mean(as_seen(path)[..., 2] < -0.08) > 0.3


def test_a_gray_profile_is_honored_and_not_left_on_rgb():
    profile = imagecodecs.cms_profile("gray", whitepoint=(0.3457, 0.3585, 1), gamma=1.8)
    path = save(photo()[..., 1], "gray.png", icc_profile=profile)
    np.testing.assert_allclose(
        spaces.linearize(as_seen(path))[..., 0], (photo()[..., 1] / 255) ** 1.8, atol=1e-3
    )
    for target, mode, kind in (
        (photo("rocket")[..., 0], "L", b"GRAY"),
        (photo("rocket"), "RGB", b"RGB "),
    ):
        with Image.open(
            match(path, save(target, "to.png"), overwrite=True, effort="fast").files[0].output
        ) as result:
            assert (result.mode, result.info["icc_profile"][16:20]) == (mode, kind)


def test_hidden_pixels_do_not_count_and_faint_ones_count_less():
    opaque = np.dstack([photo(), np.full(photo().shape[:2], 255, np.uint8)])
    bordered = np.pad(opaque, ((9, 9), (9, 9), (0, 0)))
    bordered[:9, :, 1] = 255
    plain, framed = (
        average_arrays([image, photo("rocket")], effort="fast", device="cpu")[0]
        for image in (photo(), bordered)
    )
    assert (framed[9:-9, 9:-9, :3] == plain).all()
    faint = np.vstack([opaque, opaque[..., [2, 1, 0, 3]] // np.uint8([1, 1, 1, 3])])
    result = load(
        match(save(photo("astronaut"), "a.png"), save(faint, "to.png"), effort="fast")
        .files[0]
        .output
    )
    np.testing.assert_allclose(
        result.mean((0, 1)),
        0.75 * photo().mean((0, 1)) + 0.25 * photo().mean((0, 1))[::-1],
        atol=2.5,
    )

import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab, xyz2lab

from palette_bary import FileError, average, average_arrays, match
from palette_bary.color import spaces
from palette_bary.color.arrays import from_unit, to_unit
from palette_bary.color.lut import grid
from palette_bary.files.images.reading import read_picture
from tests.helpers import load, photo, rms, save, save_png

P3 = spaces.from_cicp(12, 13)
ADOBE = spaces.from_primaries(spaces.ADOBE, 563 / 256)
PROPHOTO = spaces.from_primaries(spaces.PROPHOTO, 1.8)
SRGB_TO_D50 = np.array(
    [[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]]
)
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
        average_arrays([image, photo("rocket")], effort="fast", device="cpu", natural=False)[0]
        for image in (photo(), bordered)
    )
    assert rms(framed[9:-9, 9:-9, :3], plain) < 1
    faint = np.vstack([opaque, opaque[..., [2, 1, 0, 3]] // np.uint8([1, 1, 1, 3])])
    result = load(
        match(save(photo("chelsea"), "a.png"), save(faint, "to.png"), effort="fast", natural=False)
        .files[0]
        .output
    )
    np.testing.assert_allclose(
        result.mean((0, 1)),
        0.75 * photo().mean((0, 1)) + 0.25 * photo().mean((0, 1))[::-1],
        atol=2.5,
    )


def scanner_profile(device_to_srgb, size=17):
    """An input profile whose only conversion is an A2B0 table to Lab."""
    xyz = spaces.linearize(device_to_srgb(grid(size))) @ SRGB_TO_D50.T
    lab = xyz2lab(xyz, illuminant="D50")
    table = np.rint((lab + np.array([0, 128, 128])) * [652.8, 256, 256]).clip(0, 65535)
    curves, identity = struct.pack(">6H", *[0, 65535] * 3), (np.eye(3) * 65536).astype(">i4")
    lut = b"mft2" + bytes([0, 0, 0, 0, 3, 3, size, 0]) + identity.tobytes()
    lut += struct.pack(">2H", 2, 2) + curves + table.astype(">u2").tobytes() + curves
    header = struct.pack(">I4xI12s12x4s88x", 144 + len(lut), 0x02100000, b"scnrRGB Lab ", b"acsp")
    return header + struct.pack(">I4s2I", 1, b"A2B0", 144, len(lut)) + lut


def test_a_scanner_profile_that_only_works_one_way_is_honored():
    mixing = np.array([[0.85, 0.1, 0], [0.15, 0.8, 0.1], [0, 0.1, 0.9]])
    icc = scanner_profile(lambda values: values**0.8 @ mixing)
    scan = save(photo(), "scan.tif", icc_profile=icc)
    assert rms(as_seen(scan) * 255, (photo() / 255) ** 0.8 @ mixing * 255) < 3
    space = read_picture(scan).space
    assert np.abs(space.from_working(as_seen(scan)) * 255 - photo()).max() < 0.5
    wanted = as_seen(scan) * 0.8 + 0.1
    file = match(scan, save(from_unit(wanted, np.uint8), "to.png"), effort="fast").files[0]
    assert rms(as_seen(file.output) * 255, wanted * 255) < 3
    assert read_picture(file.output).metadata.icc == icc


def test_a_scanner_profile_that_cannot_be_reversed_is_refused_for_that():
    icc = scanner_profile(lambda values: values.clip(0, 0.5))
    with pytest.raises(FileError, match="can't be reversed"):
        read_picture(save(photo(), "scan.tif", icc_profile=icc))

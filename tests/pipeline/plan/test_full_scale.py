from pathlib import Path

import numpy as np
import pytest
import tifffile

from palette_bary import apply, average, deflicker, harmonize, inspect, match
from palette_bary.color.arrays import from_unit
from palette_bary.color.lut import Lut, grid
from palette_bary.color.scales import FullScale, full_scale_at
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring, recolor
from palette_bary.files.metadata.tiff_tags import Tag
from tests.clips import ffmpeg, needs_ffmpeg
from tests.helpers import FAST, FAST_EXACT, cli, load, photo, rms, save, save_png

SCENE = photo("coffee", 4) / 255
DECLARATIONS = {
    "packed": {"bitspersample": 12},
    "largest value": {"extratags": [(Tag.MAX_SAMPLE_VALUE, "H", 3, (4095,) * 3)]},
    "OME": {"ome": True, "metadata": {"SignificantBits": 12}},
}


def counts(name, values, white=4095, **options):
    tifffile.imwrite(name, np.rint(values * white).astype(np.uint16), **options)
    return name


def levels(file, white=4095):
    return tifffile.imread(file.output) / white * 255


def test_twelve_bits_in_sixteen_are_matched_like_the_same_data_scaled_up():
    values, files, results = (photo("chelsea") / 255) ** [0.7, 0.8, 1.2], [], []
    for white in (4095, 65535):
        names = counts("a.tif", values, white), counts("to.tif", photo() / 255, white)
        files += match(*names, overwrite=True, natural=False, smooth=False).files
        results.append(levels(files[-1], white).clip(0, 255))
    assert rms(*results) < 1.5 and files[0].moved == pytest.approx(files[1].moved, rel=0.02)


@pytest.mark.parametrize(
    ("whites", "bits"),
    [((200, 255), 8), ((900, 4095), 12), ((4095, 4200), 14), ((1000, 65535), None)],
)
def test_a_set_has_the_least_depth_that_holds_all_of_its_files(whites, bits):
    first, second = (np.uint16(SCENE * white) for white in whites)
    report = inspect([counts("a.tif", first, 1), save_png(second, "b.png")])
    assert report.full_scales == ((FullScale(bits, bits),) if bits else ())


def test_every_page_of_a_stack_counts():
    pages = np.full((100, 8, 8), 0.2)
    pages[1] = 1  # No excerpt has this one.
    assert inspect(counts("a.tif", pages)).full_scales == (FullScale(12, 12),)


def test_the_summary_gives_the_guess_as_a_fact():
    result = cli("inspect", counts("a.tif", SCENE))
    assert "Full scale: 12 bits in 16" in result.stdout and not result.stderr


def test_a_stuck_pixel_neither_sets_the_scale_nor_is_clipped_to_it():
    stuck = SCENE * 0.9
    stuck[5, 5] = 16
    report = average([counts("a.tif", stuck), counts("b.tif", SCENE * 0.9 * 0.9)], **FAST)
    assert report.full_scales == (FullScale(12, 12),)
    assert rms(levels(report.files[1]), SCENE * 0.9 * 0.95 * 255) < 3
    assert levels(report.files[0])[5, 5].min() > 14 * 255


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_no_value_is_clipped_to_a_guessed_scale(dtype, smooth):
    top = full_scale_at(10)
    values = np.array([500, 1000, 1023, 1300, 30000], np.float32).repeat(40) / 65535
    frame = from_unit(np.tile(values[None, :, None], (40, 1, 3)), dtype)
    picture = Picture("array", [frame.copy()])
    gain = Lut(grid(2) * np.float32(1.2 * top), ((0,) * 3, (top,) * 3))
    recolor(picture, Recoloring(gain, (top, top), smooth))
    assert picture.frames[0][20, 20::40] == pytest.approx(frame[20, 20::40] * 1.2, rel=0.01)


def test_bright_spots_in_a_dim_stack_stay_apart():
    pages = SCENE[..., 1] * 700 * np.array([1, 0.9, 1.1, 0.95, 1])[:, None, None]
    pages[:, 50, [21, 61, 101]] = spots = [1300, 2600, 3900]
    output = deflicker(counts("a.tif", pages, 1)).files[0].output
    assert np.abs(tifffile.imread(output)[:, 50, [21, 61, 101]] / spots - 1).max() < 0.15


def test_a_picture_takes_the_look_of_counts_and_not_their_range():
    source = save(np.uint8(SCENE * 0.8 * 255), "a.png")
    assert rms(load(match(source, counts("to.tif", SCENE)).files[0].output), SCENE * 255) < 4


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_counts_that_take_the_look_of_a_picture_are_scaled_up(dtype):
    report = match(counts("a.tif", SCENE * 0.8), save_png(from_unit(SCENE, dtype), "to.png"))
    assert report.full_scales == (FullScale(12, 16),)
    assert rms(levels(report.files[0], 65535), SCENE * 255) < 4


def test_full_sixteen_bits_that_take_the_look_of_counts_become_counts():
    report = match(counts("a.tif", SCENE * 0.8, 65535), counts("to.tif", SCENE))
    assert (
        report.full_scales == (FullScale(16, 12),) and rms(levels(report.files[0]), SCENE * 255) < 4
    )


def test_counts_that_need_no_other_change_are_scaled_up_with_the_rest():
    names = [counts("a.tif", SCENE), counts("b.tif", SCENE * 0.8)]
    for file in harmonize(names, to=save_png(from_unit(SCENE, np.uint16), "to.png")).files:
        assert rms(levels(file, 65535), SCENE * 255) < 2


def test_a_dark_reference_among_the_inputs_is_dark():
    names = [counts("a.tif", SCENE * 0.4, 65535), counts("dark.tif", SCENE * 0.24, 65535)]
    report = harmonize(names, to="dark.tif")
    assert not report.full_scales and rms(levels(report.files[0], 65535), SCENE * 0.24 * 255) < 2


def test_each_stack_that_is_steadied_is_a_set_of_its_own():
    pages = np.stack([SCENE[..., 1] * gain for gain in (0.8, 0.9, 0.8, 0.9, 0.8)])
    report = deflicker([counts("a.tif", pages, 1023), counts("b.tif", pages, 65535)])
    dim, full = levels(report.files[0], 1023), levels(report.files[1], 65535)
    assert report.full_scales == (FullScale(10, 10),) and np.abs(dim - full).mean() < 0.5


@pytest.mark.parametrize("declaration", DECLARATIONS)
def test_a_declared_depth_wins_and_counts_stay_counts(declaration):
    source = counts("a.tif", SCENE * 0.8, photometric="rgb", **DECLARATIONS[declaration])
    report = match(source, counts("to.tif", SCENE, 65535), strip_metadata=True)
    result = levels(report.files[0])
    assert rms(result, SCENE * 255) < 4 and result.max() <= 255 and not report.full_scales
    distances = [file.distance for file in inspect([report.files[0].output, "to.tif"]).files]
    assert max(distances) < 3


def test_a_declaration_that_the_values_belie_is_ignored():
    source = counts("a.tif", SCENE, 16383, **DECLARATIONS["largest value"])
    assert inspect(source).full_scales == (FullScale(14, 14),)


def test_a_saved_palette_is_as_bright_as_what_it_was_saved_from():
    dark = save(np.uint8(SCENE * 35 + 20), "dark.png")
    match(dark, dark, save_palette="night.png", no_images=True)
    assert rms(load(match(dark, "night.png", **FAST).files[0].output), load(dark)) < 2
    narrow = counts("a.tif", SCENE)
    match(narrow, narrow, save_palette="counts.png", no_images=True)
    assert rms(levels(match(narrow, "counts.png", **FAST).files[0]), SCENE * 255) < 4


@needs_ffmpeg
def test_ffmpeg_applies_the_lut_of_twelve_bit_data():
    names = counts("a.tif", SCENE * [0.9, 0.8, 0.7]), counts("to.tif", SCENE)
    (file,) = match(*names, lut="cube", smooth=False).files
    raw = ffmpeg(f"-i a.tif -vf lut3d={file.lut} -f rawvideo -pix_fmt rgb48le -")
    assert rms(np.frombuffer(raw, "<u2").reshape(SCENE.shape) / 4095 * 255, levels(file)) < 2
    assert rms(levels(apply(file.lut, "a.tif", output="again").files[0]), levels(file)) < 2


def test_a_lut_that_would_be_too_coarse_is_refused_by_name():
    names = counts("a.tif", SCENE**0.5, 1023), counts("to.tif", SCENE, 1023)
    (file,) = match(*names, lut="cube", lut_size=33, **FAST_EXACT).files
    assert "too little of their range for a LUT" in file.error and not Path("recolored").exists()

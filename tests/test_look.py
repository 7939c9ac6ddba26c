"""Kept whites, color or tone only, masks and the preview."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage.color import rgb2lab

from palette_bary import (
    UsageError,
    average,
    average_arrays,
    deflicker_arrays,
    inspect,
    match,
    match_arrays,
)
from tests.helpers import graded_set, load, photo, rms, save, save_all, swap_colors

FAST = {"effort": "fast", "device": "cpu"}


@pytest.mark.parametrize(("end", "level"), [("white", 244), ("black", 6)])
def test_a_kept_ground_neither_changes_nor_votes(end, level):
    truth, copies = graded_set(2)
    truth, *copies = (image // 2 + 62 for image in (truth, *copies))
    framed = np.pad(copies[0], ((60, 0), (0, 0), (0, 0)), constant_values=level)
    first, second = average_arrays([framed, copies[1]], keep=[end])
    assert (first[:60] == level).all()
    assert rms([first[60:], second], truth) < 1.5


def test_the_change_fades_in_without_an_edge():
    ramp = np.arange(256, dtype=np.uint8)[None, :, None].repeat(3, 2)
    image = np.vstack([photo(shrink=2)[:, :256], ramp])
    result = match_arrays([image], [photo("rocket")], keep=["white"], **FAST)[0][-1].astype(int)
    assert (result[236:] == ramp[0, 236:]).all() and np.abs(result[190] - 190).max() > 20
    assert np.abs(np.diff(result[190:], axis=0)).max() < 8


def test_a_tinted_ground_prompts_the_option():
    paths = save_all(
        [np.pad(photo(), ((80, 0), (0, 0), (0, 0)), constant_values=250), photo("chelsea")]
    )
    assert any(
        "--keep white" in warning for warning in average(paths, no_images=True, **FAST).warnings
    )
    assert not any(
        "--keep" in warning
        for warning in average(paths, no_images=True, keep=["white"], **FAST).warnings
    )


@pytest.mark.parametrize(("only", "kept", "moved"), [("color", [0], [2]), ("tone", [1, 2], [0])])
def test_only_color_or_only_tone(only, kept, moved):
    result = average_arrays([photo("chelsea"), photo("rocket")], only=only, **FAST)[0]
    change = np.abs(rgb2lab(result) - rgb2lab(photo("chelsea"))).mean((0, 1))
    assert change[kept].max() < 0.5 and change[moved].min() > 4


def test_deflicker_takes_the_same_look():
    frames = graded_set(5)[1]
    results = np.array(deflicker_arrays(frames, only="color", **FAST))
    assert (
        rms(results, frames) > 3
        and np.abs(rgb2lab(results) - rgb2lab(np.array(frames)))[..., 0].mean() < 0.5
    )


def test_a_sample_mask_picks_the_pixels_that_count():
    truth, copies = graded_set(2)
    paths = save_all([np.vstack([copies[0], photo()[..., ::-1]]), copies[1]])
    mask = np.zeros((2 * len(truth), truth.shape[1]), np.uint8)
    mask[: len(truth)] = 255
    save(mask, "masks/0.tif"), save(mask[: len(truth)], "masks/1.png")
    report = average(paths, sample_mask="masks")
    assert rms([load(file.output)[: len(truth)] for file in report.files], truth) < 1.5
    Path("masks/1.png").unlink()
    with pytest.raises(UsageError, match=r"no masks named like 1\.png"):
        average(paths, sample_mask="masks", overwrite=True)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_apply_mask_blends_and_is_read_as_displayed(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    shown = np.asarray(ImageOps.exif_transpose(Image.open(save(photo(), "a.png", exif=tags))))
    mask = np.zeros(shown.shape[:2], np.uint8)
    mask[:30, :50], mask[30:60, :50] = 255, 128
    output = swap_colors("a.png", apply_mask=save(mask, "mask.png")).output
    result = np.asarray(ImageOps.exif_transpose(Image.open(output)))
    assert (result[mask == 0] == shown[mask == 0]).all()
    assert (
        np.abs(
            result - (shown + mask[..., None] / 255 * (shown[..., ::-1] - shown.astype(float)))
        ).max()
        <= 0.51
    )


def test_masks_among_the_inputs_are_not_recolored(trio):
    for path in trio:
        save(photo(), f"in/masks/{path.name}")
    assert len(average("in", recursive=True, apply_mask="in/masks", dry_run=True).files) == 3


@pytest.mark.parametrize(
    ("ink", "ground", "changed"),
    [((255, 255), (255, 0), True), ((0, 255), (0, 0), True), ((0, 255), (0, 255), False)],
)
def test_a_mask_may_be_painted_on_a_clear_ground(trio, ink, ground, changed):
    mask = np.full((*photo().shape[:2], 2), ground, np.uint8)
    mask[:20] = ink
    result = load(swap_colors(trio[2], apply_mask=save(mask, "mask.png")).output)
    assert (result[20:] == photo()[20:]).all() and (result[:20] != photo()[:20]).any() == changed


def test_a_mask_of_the_wrong_shape_is_a_clear_error(trio):
    report = match(trio[2], trio[0], apply_mask=save(photo()[:9, :7], "mask.png"), **FAST)
    assert "is 7 x 9, but the image is 200 x 134" in report.failures[0].error
    assert not Path("recolored").exists()


def test_the_preview_shows_before_and_after_and_samples_a_big_set(trio):
    average(trio, no_images=True, preview="three.png", **FAST)
    sheet = load("three.png").astype(float)
    before, after = (
        np.array([sheet[top : top + 270, left : left + 200].mean((0, 1)) for top in (52, 390, 728)])
        for left in (126, 562)
    )
    assert before.std(0).mean() > 1.3 * after.std(0).mean()
    assert not Path("recolored").exists()
    save_all([photo(shrink=10)] * 30, "many")
    inspect("many", preview="many.png")
    assert 2 * len(sheet) < len(load("many.png")) < 3 * len(sheet)

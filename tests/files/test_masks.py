from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from palette_bary import UsageError, average, match
from tests.helpers import FAST, graded_set, load, photo, rms, save, save_all, swap_colors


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


@pytest.mark.parametrize("paired", [False, True])
def test_a_reference_has_its_sample_mask_too(paired):
    truth, copies = graded_set(2)
    mask = np.vstack([np.full(truth.shape[:2], level, np.uint8) for level in (255, 0)])
    source = save(np.vstack([copies[0], truth[..., ::-1]]), "in/a.png")
    name = "a.png" if paired else "b.png"
    save(np.vstack([truth, 255 - truth]).repeat(2, 1), f"to/{name}")
    save(mask.repeat(2, 1), "masks/b.png"), save(mask, "masks/a.png")
    file = match(source, "to", sample_mask="masks", paired=paired).files[0]
    assert rms(load(file.output)[: len(truth)], truth) < 1.8


def test_no_data_does_not_count():
    scene, tag = photo().clip(8), [(42113, "s", 0, "0")]
    tifffile.imwrite("plain.tif", scene, extratags=tag)
    tifffile.imwrite("border.tif", np.pad(scene, ((32, 32), (32, 32), (0, 0))), extratags=tag)
    files = match(["plain.tif", "border.tif"], save(photo("chelsea"), "to.png"), **FAST).files
    plain, border = (tifffile.imread(file.output) for file in files)
    assert rms(border[32:-32, 32:-32], plain) < 1


@pytest.mark.parametrize("has_same_size", [True, False])
def test_one_mask_file_also_masks_a_target_of_its_size(has_same_size):
    truth, copies = graded_set(2)
    mask = np.vstack([np.full(truth.shape[:2], level, np.uint8) for level in (255, 0)])
    source = save(np.vstack([copies[0], truth[..., ::-1]]), "a.png")
    target = save(np.vstack([truth, 255 - truth]) if has_same_size else truth, "to.png")
    file = match(source, target, sample_mask=save(mask, "card.png")).files[0]
    assert rms(load(file.output)[: len(truth)], truth) < 1.8

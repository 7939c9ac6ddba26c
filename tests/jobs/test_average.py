from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch

from benchmarks.scoring import score
from palette_bary import DivergenceError, UsageError, average, average_arrays
from palette_bary.color.baking import bake
from palette_bary.color.look import Look
from palette_bary.color.spaces import SRGB
from palette_bary.fitting.settings import EFFORTS, Budget
from palette_bary.fitting.to_barycenter import fit_jointly
from tests.helpers import (
    FAST,
    FAST_EXACT,
    contents,
    fit_settings,
    graded_set,
    load,
    palette_of,
    photo,
    rms,
    save,
    save_all,
)


def test_unlike_photos_agree_without_washing_out(trio):
    report = average(trio, natural=False)
    result = score((load(file.input), load(file.output)) for file in report.files)
    assert result.disagreement < 0.6 and 0.96 < result.contrast < 1.03 and result.grain < 3
    assert report.converged and report.agreement.after < report.agreement.before / 8
    assert np.sqrt(np.mean([file.moved**2 for file in report.files])) == pytest.approx(
        result.move, rel=0.04
    )


def test_graded_copies_return_to_their_source():
    truth, copies = graded_set(4)
    assert rms(copies, truth) > 10
    assert rms(average_arrays(copies), truth) < 1.3


@pytest.mark.parametrize("count", [2, 14])
def test_copies_come_back_unchanged(count):
    assert (np.array(average_arrays([photo()] * count)) == photo()).all()


def test_weight_zero_recolors_without_voting(trio):
    first, second = average(trio[1:], weights=[1, 0], **FAST_EXACT).files
    assert first.output.read_bytes() == first.input.read_bytes()
    np.testing.assert_allclose(
        load(second.output).mean((0, 1)), load(first.input).mean((0, 1)), atol=2
    )


def test_a_directorys_weight_is_shared_by_its_images(trio):
    rocket = save(photo("rocket"), "rocket.png")
    save(photo("immunohistochemistry"), trio[0])  # It has no crushed pixels, which count less.
    result = average([rocket, "in"], weights=[1, 1], **FAST_EXACT).files[0]
    means = [load(path).mean((0, 1)) for path in trio]
    np.testing.assert_allclose(
        load(result.output).mean((0, 1)),
        (photo("rocket").mean((0, 1)) + np.mean(means, 0)) / 2,
        atol=2,
    )


def test_strength_zero_changes_nothing_and_a_half_goes_half_way():
    paths = [save(photo(name), f"in/{name}.jpg") for name in ("coffee", "rocket")]
    average(paths, strength=0, **FAST)
    assert contents("recolored") == contents("in")
    images = [load(path) for path in paths]
    full, half = (average_arrays(images, strength=strength, **FAST)[0] for strength in (1, 0.5))
    assert rms(half, (full / 2 + images[0] / 2)) < 1


def test_order_and_repetition_give_the_same_bytes(trio):
    average(trio, weights=[1, 2, 3], output="a", **FAST)
    average(trio[::-1], weights=[3, 2, 1], output="b", jobs=1, **FAST)
    average(trio, weights=[1, 2, 3], output="c", seed=1, **FAST)
    assert contents("a") == contents("b") != contents("c")


@pytest.mark.parametrize("limit", [2, 4])
def test_the_lut_follows_the_map_and_keeps_the_slope_limit(limit):
    palettes = [palette_of(image) for image in (photo() // 6, photo("astronaut"))]
    fits, _ = fit_jointly(
        palettes, [1, 1], EFFORTS["normal"].joint, fit_settings(max_slope=limit, natural=False)
    )
    fitted = fits[0].color_map
    lut, colors = bake(fitted, Look(), SRGB), palettes[0].colors
    assert (
        np.quantile(np.abs(lut(colors).clip(0, 1) - fitted.function(colors).clip(0, 1)), 0.999)
        * 255
        < 1.5
    )
    steps = lut(colors[:, None] + np.eye(3) / 255) - lut(colors[:, None])
    assert (
        0.9 * limit < np.quantile(np.linalg.norm(steps * 255, 2, axis=(1, 2)), 0.999) < 1.1 * limit
    )


def test_a_gray_set_stays_gray():
    flat, stacked = average_arrays(
        [photo()[..., 0], photo("chelsea")[..., [0, 0, 0]]], **FAST_EXACT
    )
    assert flat.ndim == 2 and (stacked == stacked[..., :1]).all()
    np.testing.assert_allclose(
        np.quantile(flat, [0.3, 0.5, 0.8]), np.quantile(stacked, [0.3, 0.5, 0.8]), atol=4
    )


def test_palettes_that_cannot_meet_stay_sane_and_are_reported():
    graphic = np.where(np.indices((40, 40, 3))[0] < 10, [250, 20, 20], [20, 20, 250]).astype(
        np.uint8
    )
    report = average(save_all([graphic, photo()[..., 1], photo("astronaut")]), **FAST_EXACT)
    assert "can't fully meet" in report.warnings[0] and "0.png" in report.warnings[0]
    assert not report.converged
    assert len(np.unique(load(report.files[0].output).reshape(-1, 3), axis=0)) == 2
    assert "gray became RGB" in report.files[1].warnings[0]
    assert (
        np.corrcoef(load(report.files[1].output, "L").ravel(), photo()[..., 1].ravel())[0, 1] > 0.9
    )


def test_one_color_images_pass_through_without_voting(trio):
    average(trio, output="without", **FAST)
    blanks = save_all(
        [
            np.zeros((30, 30, 3), np.uint8),
            np.full((1, 1, 3), 90, np.uint8),
            np.zeros((4, 4, 4), np.uint8),
        ],
        "blank",
    )
    blanks.append(save(np.pad(np.uint8([[255]]), 150), "blank/hot-pixel.png"))
    report = average([*trio, *blanks], **FAST)
    assert contents("recolored") == contents("without") | contents("blank")
    assert all("no vote" in file.warnings[0] for file in report.files[3:])


def test_a_diverged_fit_writes_nothing(trio, monkeypatch):
    effort, solver = EFFORTS["fast"], EFFORTS["fast"].joint.solver
    reckless = replace(solver, method=replace(solver.method, rate=1e4))
    monkeypatch.setitem(EFFORTS, "fast", effort._replace(joint=Budget(reckless)))
    with pytest.raises(DivergenceError, match=r"\.png: the fit diverged"):
        average(trio, **FAST)
    assert not Path("recolored").exists()


def test_a_job_puts_torchs_thread_count_back(request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    average_arrays([photo(), photo("rocket")], **FAST)
    assert torch.get_num_threads() == 3


def test_arrays_keep_their_type_shape_and_alpha():
    alpha = np.random.default_rng(0).integers(1, 65536, photo().shape[:2], np.uint16)
    images = [
        np.dstack([photo() * np.uint16(257), alpha]),
        photo("chelsea") / 255,
        photo("rocket")[::-1],
    ]
    copies = [image.copy() for image in images]
    results = average_arrays(images, **FAST_EXACT)
    assert [(result.dtype, result.shape) for result in results] == [
        (image.dtype, image.shape) for image in images
    ]
    assert (results[0][..., 3] == alpha).all() and all(
        map(np.array_equal, images, copies, strict=True)
    )
    means = [results[0][..., :3].mean() / 257, results[1].mean() * 255, results[2].mean()]
    assert np.ptp(means) < 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (photo() * 1.0, "from 0 to 1"),
        (photo().astype(int), "uint8"),
        (np.zeros((3, 9, 9), np.uint8), "height"),
    ],
)
def test_arrays_that_could_be_misread_are_refused(bad, cause):
    with pytest.raises(UsageError, match=cause):
        average_arrays([photo(), bad])

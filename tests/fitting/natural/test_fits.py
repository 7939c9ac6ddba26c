import re

import numpy as np
import pytest

from palette_bary import average, average_arrays, match, match_arrays
from palette_bary.color.baking import bake
from palette_bary.color.look import Look
from palette_bary.color.lut import grid
from palette_bary.color.slopes import slopes_at
from palette_bary.color.spaces import SRGB
from palette_bary.fitting.to_target import fit_to_targets
from tests.helpers import (
    FAST,
    cli,
    fit_settings,
    graded_set,
    load,
    palette_of,
    photo,
    rms,
    save_all,
    to_bytes,
)


def framings():
    """A wide shot, a close-up of the face, and one of the suit."""
    scene = to_bytes(0.06 + 0.8 * photo("astronaut", 1) / 255)
    return [scene[::2, ::2], scene[:330, 100:400], scene[130:, :400]]


def with_casts(images):
    gains = np.random.default_rng(0).normal(0, 0.06, (len(images), 3))
    gains = 1 + gains - gains.mean(0)
    return [to_bytes(image / 255 * gain) for image, gain in zip(images, gains, strict=True)]


def worst(results, truths):
    return max(map(rms, results, truths, strict=True))


def test_framings_keep_their_subjects_and_lose_their_casts():
    truths = framings()
    shots = with_casts(truths)
    assert (
        worst(average_arrays(shots, natural=False, **FAST), truths) > 15
        and worst(shots, truths) > 9
    )
    assert worst(average_arrays(shots, **FAST), truths) < 4
    assert worst(match_arrays(shots, truths[:1], **FAST), truths) < 6


def test_gray_framings_do_too():
    truths = [image[..., 1:2] for image in framings()]
    shots = [
        to_bytes(image / 255 * gain) for image, gain in zip(truths, (1, 1.1, 0.9), strict=True)
    ]
    results = average_arrays(shots, **FAST)
    assert results[0].shape == truths[0].shape and worst(results, truths) < worst(shots, truths) / 2


def test_any_grade_is_undone_where_the_amounts_are_the_same():
    truth, copies = graded_set(4, shrink=2)
    assert rms(average_arrays(copies, natural=True), truth) < 1.6


def test_copies_and_weight_zero_change_nothing():
    assert (np.array(average_arrays([photo()] * 2, **FAST)) == photo()).all()
    assert (average_arrays([photo(), photo("rocket")], weights=[1, 0], **FAST)[0] == photo()).all()


def test_a_night_stays_dark_among_unlike_photos():
    images = [photo(name) for name in ("rocket", "astronaut", "coffee")]
    exact, natural = (average_arrays(images, natural=on, **FAST)[0] for on in (False, True))
    assert natural.mean() - images[0].mean() < (exact.mean() - images[0].mean()) / 2
    assert rms(natural, images[0]) > 10


def test_a_blown_sky_stays_white_in_a_frame_that_is_darkened():
    scene = photo("astronaut", 2) / 255
    bright = np.pad(to_bytes(1.25 * scene), ((90, 0), (0, 0), (0, 0)), constant_values=255)
    result, _ = average_arrays([bright, to_bytes(0.95 * scene[:200])], **FAST)
    assert result[:80].mean() > 243 and result[90:].mean() < bright[90:].mean() - 8


def test_a_saved_palette_gives_the_same_things_the_same_colors():
    truths = framings()
    paths = save_all(with_casts(truths))
    report = average(paths, save_palette="look.png", **FAST)
    assert {file.found for file in report.files} == {"same things"} and not report.warnings
    matched = match(paths, "look.png", output="matched", **FAST)
    assert worst([load(file.output) for file in matched.files], truths) < 6


@pytest.mark.parametrize("job", ["average", "match"])
def test_the_summary_says_what_was_done_and_starts_from_the_same_figure(trio, job):
    words = [job, "in", "--no-images", "--effort", "fast", *["--to", trio[0]] * (job == "match")]
    natural, exact = cli(*words), cli(*words, "--exact")
    assert "Found: different scenes" in natural.stdout and "kept skin" in natural.stdout
    assert "Done: repainted" in exact.stdout and not natural.stderr
    assert "Done" not in cli(*words, "--strength", "0").stdout
    befores = [re.search(r"([\d.]+) levels before", run.stdout)[1] for run in (natural, exact)]
    assert befores[0] == befores[1]


def test_an_image_comes_out_the_same_alone_as_in_a_batch():
    images = [photo(name) for name in ("astronaut", "rocket", "chelsea")]
    together = match_arrays(images, [photo()], jobs=1, **FAST)
    assert rms(match_arrays(images[1:2], [photo()], **FAST)[0], together[1]) < 0.3


@pytest.mark.parametrize("limit", [1.5, 3])
def test_the_slope_limit_holds_for_every_color(limit):
    pairs = [
        (palette_of(photo("astronaut") // 4 + 30), palette_of(photo(name)))
        for name in ("astronaut", "rocket")
    ]
    fits = fit_to_targets(pairs, fit_settings(max_slope=limit))
    colors = np.vstack([grid(9).reshape(-1, 3), pairs[0][0].colors[::64]])
    steepest = [
        slopes_at(bake(fit.color_map, Look(), SRGB), colors.clip(0, 0.99)).max() for fit in fits
    ]
    assert 0.9 * limit < max(steepest) < 1.1 * limit


@pytest.mark.parametrize("by_folder", [False, True])
def test_large_sets_and_folders(by_folder):
    truths = framings() if by_folder else framings() * 5
    shots = with_casts(truths)
    for number, shot in enumerate(shots):
        save_all(np.array_split(shot, 2) if by_folder else [shot], f"in/{number}")
    files = average("in", recursive=True, by_folder=by_folder, jobs=1, **FAST).files
    results = [load(file.output) for file in files]
    if by_folder:
        results = [np.vstack(halves) for halves in zip(results[::2], results[1::2], strict=True)]
    errors = [np.mean([*map(rms, side, truths, strict=True)]) for side in (shots, results)]
    assert errors[1] < errors[0] / 4

"""What was right stays right, and the summary says what became of the rest."""

import json

import cv2
import numpy as np
import pytest
import tifffile

from palette_bary import UsageError, deflicker, deflicker_arrays
from tests.clips import ffmpeg, frames_in, make_clip, needs_ffmpeg
from tests.helpers import cli, photo, rms, save_all, to_bytes

LOSSLESS = "-c:v ffv1 -pix_fmt bgr0"


def filmed(count, name="chelsea", shrink=3):
    """A still scene with grain, from 0 to 1."""
    scene = 0.06 + 0.62 * photo(name, shrink) / 255
    return scene + np.random.default_rng(count).normal(0, 0.004, (count, *scene.shape))


def lit(frames, gains):
    return frames * np.reshape(gains, (-1, 1, 1, 1))


def jumps(count, size=0.07):
    return np.exp(np.random.default_rng(1).normal(0, size, count))


def with_passerby(frames):
    subject = photo("astronaut", 4)[10:90, 35:75] / 255
    for number, frame in enumerate(frames):
        frame[10:90, 8 * number : 8 * number + 40] = subject
    return frames


def crawling(shape, count, axis=1):
    places = np.indices(shape)
    return np.sin(2 * np.pi * (count * places[axis] / shape[axis] + 0.37 * places[0]))


def moves(frames, **options):
    return np.array(list(map(rms, deflicker_arrays(frames, **options), frames, strict=True)))


def as_arrays(frames):
    return np.array(deflicker_arrays(frames))


def as_video(frames):
    return frames_in(deflicker(make_clip("a.mkv", LOSSLESS, frames)).files[0].output)


def as_stack(frames):
    tifffile.imwrite("a.tif", frames, photometric="rgb")
    return tifffile.imread(deflicker("a.tif").files[0].output)


def test_a_cut_is_found_between_two_figures_in_one_spotlight():
    down, across = np.ogrid[-1:1:100j, -1:1:151j]
    beam = np.exp(-np.square(8 * across**2 + 1.5 * down**2))[..., None]
    first, second = filmed(7), filmed(7, "astronaut")[:, :100, :151]
    frames = to_bytes(0.03 + beam * np.concatenate([0.2 + first / 2, 0.3 + second / 2]))
    report = deflicker(save_all(frames))
    assert "the scene changes at frame 7 (7.png)" in report.warnings[0]
    assert max(file.moved for file in report.files) < 1


def test_a_small_step_is_smoothed_within_its_two_levels_unless_it_is_given_as_a_cut():
    frames = to_bytes(lit(filmed(14), [0.88] * 6 + [1] * 8))
    before, after = frames.mean((1, 2, 3)), as_arrays(frames).mean((1, 2, 3))
    assert before.min() - 0.5 < after.min() and after.max() < before.max() + 0.5
    assert np.diff(after).max() < np.diff(before).max() / 4
    assert moves(frames, cut=[6]).max() < 0.5


def test_a_lamp_that_comes_on_is_kept():
    report = deflicker(save_all(to_bytes(lit(filmed(13), [0.6] * 6 + [1.1] * 7))))
    assert "the light changes at frame 6" in report.warnings[0]
    assert max(file.moved for file in report.files) < 0.5


def test_a_fade_that_starts_suddenly_keeps_its_corner():
    gains = np.interp(range(16), [7, 15], [1, 0.3])
    assert moves(to_bytes(lit(filmed(16), gains))).max() < 1.5


def test_odd_frames_are_mended_and_move_no_other():
    truth, gains = filmed(18), np.ones(18)
    gains[[0, 7, 8, 13]] = 1.4, 0.6, 0.6, 1.3
    results = as_arrays(to_bytes(lit(truth, gains)))
    errors = np.array(list(map(rms, results, to_bytes(truth), strict=True)))
    assert errors[gains == 1].max() < 0.5 and errors.max() < 3


def test_flicker_in_every_other_frame_is_not_taken_for_odd_frames():
    means = as_arrays(to_bytes(lit(filmed(18), [0.85, 1.15] * 9))).mean((1, 2, 3))
    assert np.abs(np.diff(means)).max() < 1


@pytest.mark.parametrize("run", [as_arrays, as_stack, pytest.param(as_video, marks=needs_ffmpeg)])
def test_a_label_a_border_and_a_blown_patch_stay_and_leave_no_seam(run):
    truth = filmed(8, shrink=1)[:, :150]
    overlay = np.zeros(truth.shape[1:], np.uint8)
    overlay[:11], overlay[30:55, 21:120], overlay[70:110, 300:371] = 12, 215, 255
    cv2.putText(overlay, "12:45 CAM", (31, 131), 0, 0.9, (60, 230, 240), 3, cv2.LINE_4)
    overlay[120:] *= overlay[120:, :, 2:] == 240  # Without soft edges, which do flicker a little.
    overlay[100:120, :290] *= overlay[100:120, :290, 2:] == 240
    is_overlay = overlay.any(2)
    frames = to_bytes(lit(truth, jumps(8)))
    frames[:, is_overlay] = overlay[is_overlay]
    results = run(frames).astype(float)
    assert np.mean(np.ptp(results[:, is_overlay], axis=0) > 2) < 0.01
    beside = (cv2.dilate(np.uint8(is_overlay), np.ones((5, 5))) > 0) & ~is_overlay
    assert np.diff(results[:, beside], 2, axis=0).std() < 4  # The grain alone makes 2.5.


def test_wide_black_borders_do_not_outvote_the_picture():
    frames = np.pad(to_bytes(lit(filmed(8), jumps(8))), ((0, 0), (0, 0), (170, 170), (0, 0)))
    results = as_arrays(frames)
    assert not results[:, :, :170].any()
    assert np.diff(results[:, :, 170:-170].mean((1, 2, 3)), 2).std() < 0.5


@pytest.mark.parametrize(("axis", "count"), [(1, 8), (2, 2)])
def test_crawling_bands_go(axis, count):
    truth = filmed(12, "coffee")
    frames = to_bytes(truth * (1 + 0.1 * crawling(truth.shape, count, axis)))
    report = deflicker(save_all(frames), no_images=True, preview="sheet.png")
    assert rms(as_arrays(frames), to_bytes(truth)) < 0.25 * rms(frames, to_bytes(truth))
    assert report.agreement.after < report.agreement.before / 4 and report.files[5].moved > 5


def test_bands_go_that_light_one_side():
    truth = filmed(12)
    strengths = np.linspace(0, 0.15, truth.shape[2])[:, None]
    frames = to_bytes(truth * (1 + strengths * crawling(truth.shape, 4)))
    assert rms(as_arrays(frames), to_bytes(truth)) < 0.25 * rms(frames, to_bytes(truth))


def test_frames_of_8_bits_lose_nothing_to_rounding_between_the_bands_and_the_grade():
    truth = filmed(8)
    frames = to_bytes(truth * (1 + 0.1 * crawling(truth.shape, 2.5)))
    gaps = as_arrays(frames) - 255 * as_arrays(frames / np.float32(255))
    assert np.abs(gaps.mean((1, 2))).max() < 0.05


def test_a_passerby_does_not_bend_the_bands():
    truth = 0.9 * with_passerby(filmed(12))
    frames = to_bytes(truth * (1 + 0.1 * crawling(truth.shape, 4)))
    assert rms(as_arrays(frames), to_bytes(truth)) < 0.25 * rms(frames, to_bytes(truth))


def test_a_dissolve_is_kept():
    shares = np.interp(range(14), [5, 13], [0, 1])
    first, second = filmed(14), filmed(14, "astronaut")[:, :100, :151]
    assert moves(to_bytes(lit(first, 1 - shares) + lit(second, shares))).max() < 2.5


def test_passing_shadows_leave_no_streaks_and_take_no_contrast():
    noise = cv2.GaussianBlur(np.random.default_rng(2).normal(size=(100, 260)), (0, 0), 9)
    light = 1 - 0.35 * (noise / noise.std()).clip(0, 1)
    frames = to_bytes(filmed(12) * [light[:, 7 * time :][:, :151, None] for time in range(12)])
    results = as_arrays(frames)
    assert np.abs(results.std((1, 2, 3)) / frames.std((1, 2, 3)) - 1).max() < 0.05
    assert max(map(rms, results, frames, strict=True)) < 6


def test_the_summary_leaves_out_cuts_and_what_moved():
    frames = to_bytes(np.concatenate([filmed(8), filmed(8, "rocket")[:, :100, :151]]))
    for number, frame in enumerate(frames):
        frame[30:80, 7 * number : 7 * number + 40] = photo("astronaut", 4)[10:60, 35:75]
    report = deflicker(save_all(frames))
    assert report.agreement.before < 1 and len(report.warnings) == 1


def test_the_summary_counts_and_names_a_subject_that_flickers_alone():
    frames = filmed(12)
    frames[:, 62:, :45] = lit(frames[:, 62:, :45], jumps(12, 0.15))
    report = deflicker(save_all(to_bytes(frames)))
    assert report.agreement.after > 0.8 * report.agreement.before > 3
    assert "remains at the bottom left, between frame 0 (0.png) and frame 11" in report.warnings[0]


def test_a_cut_must_be_a_frame_of_the_one_sequence():
    frames = to_bytes(filmed(4))
    save_all(frames)
    assert "past the last frame, which is 3" in cli("deflicker", "in", "--cut", "4").output
    for wrong in (-1, 1.5, "2"):
        with pytest.raises(UsageError, match="--cut must be the number of a frame"):
            deflicker("in", cut=[wrong])
    tifffile.imwrite("a.tif", frames, photometric="rgb")
    with pytest.raises(UsageError, match="past the last frame"):
        deflicker("a.tif", cut=[9])
    with pytest.raises(UsageError, match="one sequence"):
        deflicker(["in", "a.tif"], cut=[2])


def test_cuts_count_in_resuming():
    save_all(to_bytes(filmed(5)))
    done = cli("deflicker", "in", "--cut", "3", "--cut", "1", "--json")
    assert json.loads(done.stdout)["settings"]["cut"] == [3, 1]
    assert deflicker("in", cut=[1, 3], skip_existing=True).files[0].status == "skipped"
    with pytest.raises(UsageError, match="--cut was 1 and 3 and is now 2"):
        deflicker("in", cut=[2], skip_existing=True)


@needs_ffmpeg
def test_a_clip_with_values_beyond_white_and_black_ends_as_steady_as_its_frames():
    luma = to_bytes(lit(filmed(12, "coffee", 4), jumps(12))[..., 1] * 2.6 - 0.2)
    planes = np.concatenate([luma, np.full_like(luma, 128), np.full_like(luma, 128)], 1)
    ffmpeg("-f rawvideo -pix_fmt yuv444p -s 150x100 -i - -c:v ffv1 a.mkv", planes.tobytes())
    of_clip, of_frames = (
        np.diff(results.mean((1, 2, 3)), 2).std()
        for results in (
            frames_in(deflicker("a.mkv").files[0].output),
            as_arrays(frames_in("a.mkv")),
        )
    )
    assert of_clip < of_frames + 0.1

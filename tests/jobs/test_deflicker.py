from pathlib import Path

import numpy as np
import pytest
import scipy.ndimage

from palette_bary import UsageError, deflicker, deflicker_arrays
from tests.helpers import load, photo, rms, save_all, to_bytes


def fade(count=16, end=(0.8, 0.65, 0.55), name="coffee"):
    scene = 0.1 + 0.75 * photo(name, 2) / 255
    return [
        to_bytes(np.roll(scene, step, 1) * gain)
        for step, gain in enumerate(np.linspace(1, end, count))
    ]


def flickered(frames):
    gains = np.exp(np.random.default_rng(0).normal(0, 0.04, (len(frames), 3)))
    return [to_bytes(frame / 255 * gain) for frame, gain in zip(frames, gains, strict=True)]


@pytest.mark.parametrize("end", [(0.8, 0.65, 0.55), (0.08, 0.1, 0.2)], ids=["sunset", "night"])
def test_flicker_goes_and_the_fade_stays(end):
    truth = fade(24, end)
    frames = flickered(truth)
    assert rms(deflicker_arrays(frames), truth) < 0.45 * rms(frames, truth)


def test_a_passing_object_keeps_its_color_and_moves_nothing_else():
    frames = fade()
    for step in (0, 7, 8):
        frames[step][20:83, 10 * step : 10 * step + 95] = (30, 200, 40)
    for frame, result in zip(frames, deflicker_arrays(frames), strict=True):
        covered = (frame == (30, 200, 40)).all(2)
        assert rms(result[~covered], frame[~covered]) < 1.5
        assert not covered.any() or rms(result[covered], frame[covered]) < 15


def test_cuts_blank_frames_and_bad_files_do_not_disturb_their_neighbors():
    frames = [*fade(5), *fade(5, name="rocket")]
    frames[2] = frames[2] * 0
    paths = save_all(frames)
    paths[7].write_bytes(b"")
    report = deflicker("in")
    assert [file.input for file in report.failures] == [paths[7]]
    assert "scene changes at frame 5 (5.png)" in report.warnings[0]
    assert all(
        rms(load(file.output), load(file.input)) < 1.5 for file in report.files if file.output
    )


def test_a_refusal_names_the_file_that_cannot_be_used():
    save_all(fade(4)[:1])
    Path("empty.png").touch()
    with pytest.raises(UsageError, match=r"but has 1; empty\.png: .*empty"):
        deflicker(["in", "empty.png"])


def test_twelve_bits_in_sixteen_are_steadied_as_well():
    truth = fade(12, (0.15, 0.15, 0.2))
    frames = flickered(truth)
    results = np.array(deflicker_arrays([frame * np.uint16(16) for frame in frames])) / 16
    assert rms(results, deflicker_arrays(frames)) < 1 < rms(results, frames) / 3


def test_a_moving_camera_is_followed():
    truth = [
        to_bytes(0.1 + 0.75 * photo("astronaut", 1)[top : top + 170] / 255)
        for top in range(0, 330, 15)
    ]
    assert max(map(rms, deflicker_arrays(truth), truth, strict=True)) < 1
    frames = flickered(truth)
    assert rms(deflicker_arrays(frames), truth) < 0.45 * rms(frames, truth)


def test_a_cut_is_found_between_like_palettes():
    scene = photo("chelsea", 2)
    save_all([scene] * 5 + [to_bytes(scene[::-1] / 277)] * 5)
    report = deflicker("in")
    assert "scene changes at frame 5 (5.png)" in report.warnings[0]
    assert all(file.moved < 0.5 for file in report.files)


def test_uneven_flicker_leaves_less_jitter_than_a_moving_average_of_brightness():
    def jitter(means):
        return np.diff(means, 2).std()

    rng, scene = np.random.default_rng(0), photo("coffee", 2) / 290
    fields = [scipy.ndimage.zoom(rng.normal(0, 0.04, (4, 4)), (50, 75)) for _ in range(30)]
    frames = [to_bytes(scene * (1 + rng.normal(0, 0.05) + field[..., None])) for field in fields]
    averaged = np.convolve(np.mean(frames, (1, 2, 3)), np.ones(15) / 15, "valid")
    assert jitter(np.mean(deflicker_arrays(frames), (1, 2, 3))[7:-7]) < jitter(averaged)


def test_the_preview_plots_before_and_after():
    deflicker(save_all(flickered(fade(10))), preview="sheet.png", no_images=True)
    plot = load("sheet.png")[44:174, 80:-30].astype(int)
    before, after = (
        np.abs(plot - color).sum(2).argmin(0) for color in ((141, 141, 148), (255, 180, 84))
    )
    assert np.abs(np.diff(after[::40])).sum() < np.abs(np.diff(before[::40])).sum()
    assert after[-1] > after[0] + 50  # The fade is still there.

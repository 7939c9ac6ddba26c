import numpy as np
import pytest
import tifffile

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
    assert "scene changes at 5.png" in report.warnings[0]
    assert all(
        rms(load(file.output), load(file.input)) < 1.5 for file in report.files if file.output
    )


def test_a_refusal_names_the_file_that_cannot_be_used():
    tifffile.imwrite("stack.tif", np.stack(fade(4)), photometric="rgb")
    with pytest.raises(UsageError, match=r"stack\.tif: .*several pages"):
        deflicker("stack.tif")


def test_twelve_bits_in_sixteen_are_steadied_as_well():
    truth = fade(12, (0.15, 0.15, 0.2))
    frames = flickered(truth)
    results = np.array(deflicker_arrays([frame * np.uint16(16) for frame in frames])) / 16
    assert rms(results, deflicker_arrays(frames)) < 1 < rms(results, frames) / 3

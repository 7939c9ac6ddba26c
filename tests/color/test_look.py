import numpy as np
import pytest
from skimage.color import rgb2lab

from palette_bary import average, average_arrays, deflicker_arrays, match_arrays
from palette_bary.color.look import Look
from palette_bary.color.lut import grid
from tests.helpers import FAST, FAST_EXACT, graded_set, photo, rms, save_all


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
    change = np.abs(result[190] - 190).max()
    assert (result[236:] == ramp[0, 236:]).all() and change > 20
    assert np.abs(np.diff(result[190:], axis=0)).max() < change / 10


def test_a_tinted_ground_prompts_the_option():
    paths = save_all(
        [np.pad(photo(), ((80, 0), (0, 0), (0, 0)), constant_values=250), photo("chelsea")]
    )
    assert any(
        "--keep white" in warning
        for warning in average(paths, no_images=True, **FAST_EXACT).warnings
    )
    assert not any(
        "--keep" in warning
        for warning in average(paths, no_images=True, keep=["white"], **FAST_EXACT).warnings
    )


@pytest.mark.parametrize(("only", "kept", "moved"), [("color", [0], [2]), ("tone", [1, 2], [0])])
def test_only_color_or_only_tone(only, kept, moved):
    result = average_arrays([photo("chelsea"), photo("rocket")], only=only, **FAST_EXACT)[0]
    change = np.abs(rgb2lab(result) - rgb2lab(photo("chelsea"))).mean((0, 1))
    assert change[kept].max() < 0.5 and change[moved].min() > 4


def test_deflicker_takes_the_same_look():
    frames = graded_set(5)[1]
    results = np.array(deflicker_arrays(frames, only="color", **FAST))
    assert (
        rms(results, frames) > 3
        and np.abs(rgb2lab(results) - rgb2lab(np.array(frames)))[..., 0].mean() < 0.5
    )


@pytest.mark.parametrize("lightness", [0.02, 0.06, 0.97])
def test_a_color_that_has_no_room_at_a_lightness_gives_way(lightness):
    old = np.full((*grid(5).shape[:3], 3), lightness, np.float32)
    stored = Look(only="color").applied(old, grid(5)).clip(0, 1)
    assert np.abs(rgb2lab(stored) - rgb2lab(old))[..., 0].max() < 0.02
    red = stored[-1, 0, 0]
    assert red[0] > lightness > red[1]

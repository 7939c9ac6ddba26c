import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from palette_bary import apply, match, match_arrays
from palette_bary.fitting.natural.ends import rolled_off
from tests.helpers import FAST, load, photo, rms, save, to_bytes


@given(st.integers(0, 1000))
def test_no_move_takes_a_channel_to_its_end(seed):
    rng = np.random.default_rng(seed)
    old = rng.uniform(0, 1, (200, 3)).astype(np.float32)
    new = rolled_off(old, old + rng.normal(0, 1, old.shape).astype(np.float32), 1.0, overshoot=0)
    assert (new >= 0.3 * old - 1e-4).all() and (1 - new >= 0.3 * (1 - old) - 1e-4).all()
    small = old + 0.1 * old * (1 - old)
    np.testing.assert_allclose(rolled_off(old, small, 1.0, overshoot=0), small, atol=1e-4)


@pytest.mark.parametrize("target", ["chelsea", "coffee"], ids=["the same", "another"])
@pytest.mark.parametrize("level", [0, 255])
def test_bars_stay_as_they_are_under_a_faded_and_tinted_look(level, target):
    picture = photo("chelsea").clip(25, 230)
    boxed = np.pad(picture, ((0, 0), (12, 12), (0, 0)), constant_values=level)
    look = to_bytes([0.18, 0.1, 0.12] + 0.7 * photo(target) / 255)
    (result,) = match_arrays([boxed], [look], **FAST)
    assert np.abs(result[:, :8].astype(int) - level).max() <= 1
    assert rms(result[:, 12:-12], picture) > 8


def test_a_faded_edit_of_the_same_picture_is_copied_with_its_blacks():
    faded = to_bytes(0.12 + 0.75 * photo("astronaut") / 255)
    assert rms(match_arrays([photo("astronaut")], [faded])[0], faded) < 1.5


def test_a_warm_bright_look_burns_nothing_and_leaves_blacks_neutral():
    image = photo("astronaut").clip(6)
    (result,) = match_arrays([image], [to_bytes([0.25, 0.03, 0.05] + 1.3 * photo() / 255)], **FAST)
    assert ((result >= 253) & (image < 245)).any(2).mean() < 0.01
    assert np.linalg.norm(rgb2lab(result)[image.max(2) <= 8][:, 1:].mean(0)) < 4


def test_a_fade_stays_a_fade_toward_its_end():
    scene, noise = (
        photo("chelsea") / 255,
        np.random.default_rng(0).normal(0, 0.003, photo("chelsea").shape),
    )
    frames = [to_bytes(1 + share * (scene - 1) + noise) for share in (0, 0.015, 0.03, 0.06)]
    means = [result.mean() for result in match_arrays(frames, [photo("chelsea")], **FAST)]
    assert (np.diff(means) < 0).all() and means[0] - means[1] < 8 and means[2] > 235


@pytest.mark.parametrize("target", ["coffee", "astronaut"], ids=["the same", "another"])
def test_a_lut_from_a_dark_shot_keeps_rising_past_its_colors(target):
    dark = save(to_bytes(0.4 * photo() / 255), "dark.png")
    file = match(dark, save(photo(target), "to.png"), lut="cube", no_images=True).files[0]
    ramp = save(np.tile(np.arange(256, dtype=np.uint8)[:, None], (4, 1, 3)), "ramp.png")
    tones = load(apply(file.lut, ramp).files[0].output, "RGB")[0].mean(1)
    assert tones[255] - tones[160] >= 6 and np.diff(tones).min() > -0.5 and tones[60] > 90

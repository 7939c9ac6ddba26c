import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.scoring import mottle_growth, noise_growth
from palette_bary import match, match_arrays
from palette_bary.color import spaces
from palette_bary.color.arrays import from_unit, to_unit
from palette_bary.color.lut import Lut, grid
from palette_bary.color.smoothing import regions
from palette_bary.files.images.picture import Picture
from palette_bary.files.images.recoloring import Recoloring, recolor
from tests.helpers import FAST, FAST_EXACT, load, photo, rms, save, to_bytes
from tests.samples import samples

STEEP = Lut(0.5 + 3 * (grid(2) - 0.5))


def through(pixels, lut=STEEP, smooth=True, amount=None, scale=1.0, **traits):
    picture = Picture("array", [pixels.copy()], **traits)
    recolor(picture, Recoloring(lut, (scale, scale), smooth), amount)
    return picture.frames[0]


def sky(noise=1.2):
    """From 0 to 1: a slow ramp under noise."""
    ramp = np.linspace([112, 120, 135], [135, 138, 145], 300)[None].repeat(200, 0)
    return (ramp + np.random.default_rng(0).normal(0, noise, ramp.shape)) / 255


def grain_in(values):
    return np.diff(values, axis=0).std()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("noise", [1, 3])
def test_noise_stays_as_it_was_while_the_picture_is_stretched(dtype, noise):
    old = from_unit(sky(noise), dtype)
    plain, smooth = (to_unit(through(old, smooth=smooth)) for smooth in (False, True))
    assert grain_in(plain) > 2.9 * grain_in(to_unit(old))
    assert 0.95 < grain_in(smooth) / grain_in(to_unit(old)) < 1.3
    assert np.abs(smooth - plain).mean(0).mean() < 2 * noise / 255
    assert np.abs((smooth - plain).mean(0)).max() < 1.5 / 255


def test_linear_light_and_twelve_bits_are_smoothed_as_they_look():
    expected = to_unit(through(from_unit(sky(), np.uint16)))
    narrow = Lut(STEEP.table / 16, ((0,) * 3, (1 / 16,) * 3))
    result = 16 * to_unit(through(from_unit(sky() / 16, np.uint16), narrow, scale=1 / 16))
    assert rms(255 * result, 255 * expected) < 0.3
    curves = (np.linspace(0, 1, 65536, dtype=np.float32) ** (1 / 2.4))[:, None].repeat(3, 1)
    linear = Lut(STEEP(grid(65)).clip(0) ** 2.4, curves=curves)
    space = spaces.from_primaries(spaces.BT709, 1.0)
    result = to_unit(through(from_unit(sky() ** 2.4, np.uint16), linear, space=space)) ** (1 / 2.4)
    assert rms(255 * result, 255 * expected) < 0.7


def test_jpeg_blocks_and_bands_do_not_grow():
    mottle = np.random.default_rng(0).normal(0, 1.5 / 255, (25, 38, 3)).repeat(8, 0).repeat(8, 1)
    blocks = load(save(to_bytes(sky() + mottle[:, :300]), "sky.jpg", quality=85))
    assert mottle_growth(blocks, through(blocks, smooth=False)) > 1.7
    assert mottle_growth(blocks, through(blocks)) < 1.2
    bands = to_bytes(sky(0))
    assert np.abs(np.diff(through(bands).astype(int), axis=1)).max() == 1


def test_edges_get_no_halo_and_texture_is_stretched():
    old = np.full((200, 200, 3), (120, 125, 135), np.uint8)
    old[60:140, 50:120] = 150, 130, 120
    assert np.abs(through(old).astype(int) - through(old, smooth=False)).max() <= 2
    old = to_bytes(0.5 + np.random.default_rng(0).normal(0, 10 / 255, (100, 100, 1)).repeat(3, 2))
    assert grain_in(1.0 * through(old)) > 2.95 * grain_in(1.0 * old)


def test_a_map_that_flattens_or_removes_color_is_used_as_it_is():
    gray = Lut(3 * (grid(2).mean(3, keepdims=True).repeat(3, 3) - 0.5) + 0.5)
    assert np.ptp(through(to_bytes(sky()), gray), axis=2).max() <= 1
    flat = Lut(grid(2) / 2)
    assert rms(through(photo(), flat), through(photo(), flat, smooth=False)) < 0.9


@pytest.mark.parametrize("way", ["alpha", "mask", "no data"])
def test_hidden_pixels_do_not_bleed(way):
    shown = np.ones((200, 300), bool)
    shown[50:120, 100:190] = False
    results = []
    for hidden in ((126, 133, 139), (0, 255, 0)):
        old = np.where(shown[..., None], to_bytes(sky()), np.uint8(hidden))
        if way == "alpha":
            result = through(np.dstack([old, shown * np.uint8(255)]), has_alpha=True)
            assert (result[..., 3] == shown * 255).all()
        else:
            option = {"amount": shown * np.uint8(255)} if way == "mask" else {"valid": shown}
            result = through(old, **option)
            assert (result[~shown] == hidden).all()
        results.append(result[..., :3])
    assert (results[0] == results[1])[shown].all()
    assert grain_in(1.0 * results[0][55:115, 96:100]) < 1.3 * grain_in(255 * sky())


@settings(max_examples=25)
@given(st.integers(1, 330), st.integers(1, 330))
def test_tiles_leave_no_seams_at_any_size(height, width):
    old = 100 + photo("rocket", 1)[:height, :width] // 4
    whole = through(old)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "USUAL_SIDE", 32)
        tiled = through(old)
    assert np.abs(tiled.astype(int) - whole).max() <= 1 and (tiled != whole).mean() < 0.001


def test_a_job_smooths_unless_told_not_to():
    noisy = to_bytes(sky())
    smooth, plain = (
        match_arrays([noisy], [photo()], smooth=on, **FAST_EXACT)[0] for on in (True, False)
    )
    assert noise_growth(noisy, smooth) < 1.4 < 2 < noise_growth(noisy, plain)


@pytest.mark.filterwarnings("ignore:Palette images")
def test_an_indexed_image_keeps_its_indices(tmp_path):
    (tmp_path / "a.png").write_bytes(samples()["indexed.png"])
    file = match("a.png", save(photo("astronaut"), "to.png"), **FAST).files[0]
    assert (load(file.output) == load("a.png")).all() and file.moved > 20

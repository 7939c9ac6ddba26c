import numpy as np
import pytest

from tests.helpers import load, palette_of, photo, save, to_bytes


def noise(size, channels=3):
    return np.random.default_rng(0).normal(0, size, (*photo(shrink=2).shape[:2], channels))


def through_jpeg(values):
    return load(save(to_bytes(values / 255), "a.jpg", quality=85))


def stars():
    sky = 8 + noise(2)
    sky[::23, ::19] = 120
    return sky


@pytest.mark.parametrize(
    "frame",
    [253 + noise(1), 6 + noise(2), noise(1.5), noise(0.3) + 40, np.add([30, 90, 160], noise(5, 1))],
)
@pytest.mark.parametrize("store", [lambda values: to_bytes(values / 255), through_jpeg])
def test_one_color_under_noise_is_blank(frame, store):
    assert palette_of(store(frame)) is None


@pytest.mark.parametrize(
    "frame",
    [
        photo(shrink=2) / 80,
        120 + photo(shrink=2) / 40,
        10 + photo(shrink=2) / 30 + noise(3),
        stars(),
        128 + noise(50),
        np.pad(np.full((12, 12, 3), 9), ((94, 94), (144, 144), (0, 0))) + 60 + noise(1),
    ],
    ids=["dim", "flat", "dim and noisy", "stars", "texture", "small object"],
)
def test_a_faint_picture_is_not(frame):
    assert palette_of(to_bytes(frame / 255)) is not None

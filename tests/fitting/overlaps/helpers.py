import numpy as np
from scipy.ndimage import gaussian_filter

from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.overlaps.views import Detail, view_of


def colors_and_places(count=300, seed=0):
    rng = np.random.default_rng(seed)
    colors, places = rng.uniform(0.1, 0.75, (count, 3)), rng.uniform(-0.7, 0.7, (count, 2))
    return colors.astype(np.float32), places.astype(np.float32)


def spots_of(first, second, places):
    return Spots(np.stack([first, second]).astype(np.float32), np.stack([places, places]))


def view(pixels, gains=1):
    colors = np.ascontiguousarray(pixels / 255 * gains, np.float32)
    return view_of(colors, np.ones(colors.shape[:2], bool), Detail(side=256, features=400))


def cells(seed, count, shape=(192, 256)):
    """Round, glowing and all alike, on a dark ground."""
    rng, glow = np.random.default_rng(seed), np.zeros(shape)
    glow[tuple(rng.integers(0, shape, (count, 2)).T)] = rng.uniform(0.3, 1, count)
    glow = gaussian_filter(glow, 3)
    return (0.05 + 0.7 * glow / glow.max())[..., None].repeat(3, 2)

from functools import cache

import numpy as np
import pytest

from examples.make_inputs import photo
from examples.pages import HAS_MODEL
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.subject.glimpses import PATCH_COUNTS, glimpse_of
from palette_bary.fitting.subject.light import noise_in
from palette_bary.fitting.subject.links import SubjectLink
from palette_bary.fitting.subject.model import load_model
from palette_bary.fitting.subject.model_files import model_folder
from palette_bary.fitting.subject.neutrals import neutral_in
from palette_bary.fitting.subject.patches import patches_of

WARM, COOL = np.array([0.12, 0.0, -0.16]), np.array([-0.15, -0.03, 0.08])


needs_model = pytest.mark.skipif(not HAS_MODEL, reason="needs the extra [subject] and its model")


def lit(colors, light):
    return (colors * np.exp(light)).astype(np.float32)


def muted_colors(count=200, seed=0):
    rng = np.random.default_rng(seed)
    return lit(rng.uniform(0.25, 0.6, (count, 1)), rng.normal(0, 0.12, (count, 3)))


def link_of(first, second, is_skin=False):
    """As if these colors were all of both images."""
    colors = np.stack([first, second])
    noise = noise_in(first, np.zeros_like(first)) + noise_in(second, np.zeros_like(second))
    spots = Spots(colors, np.zeros((2, len(first), 2), np.float32))
    return SubjectLink(spots, (0.1, 0.1), noise, (neutral_in(first), neutral_in(second)), is_skin)


def patches(colors, counts=None):
    counts = np.ones(colors.shape[:2], bool) if counts is None else counts
    glimpse = glimpse_of(colors, counts, PATCH_COUNTS["fast"])
    return glimpse and patches_of(glimpse, load_model(model_folder(), "cpu"))


@cache
def patches_in(name):
    return patches(photo(name))

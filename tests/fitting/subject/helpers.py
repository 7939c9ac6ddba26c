import os
from functools import cache

import cv2
import numpy as np
import pytest

from examples.make_inputs import photo
from palette_bary.errors import UsageError
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.subject.light import noise_in
from palette_bary.fitting.subject.links import SubjectLink
from palette_bary.fitting.subject.model import load_model
from palette_bary.fitting.subject.model_files import pending_download
from palette_bary.fitting.subject.neutrals import neutral_in
from palette_bary.fitting.subject.patches import patches_of

WARM, COOL = np.array([0.12, 0.0, -0.16]), np.array([-0.15, -0.03, 0.08])


def has_model():
    if os.environ.get("PALETTE_BARY_SUBJECT") == "1":
        return True
    try:
        return pending_download() is None
    except UsageError:
        return False


needs_model = pytest.mark.skipif(
    not has_model(), reason="the model is not here; PALETTE_BARY_SUBJECT=1 downloads it"
)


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
    return patches_of(colors, counts, load_model())


@cache
def patches_in(name):
    return patches(photo(name))


def cup_in(place, turn=0, zoom=1.0, middle=(240, 200)):
    """The cup and saucer, cut out and set down in another photo. Also returns where they are."""
    cup = photo("coffee", width=600)
    outline = cv2.ellipse(np.zeros(cup.shape[:2], "f4"), (278, 225), (200, 165), 0, 0, 360, 1, -1)
    cv2.circle(outline, (290, 115), 100, 1, -1)
    motion = cv2.getRotationMatrix2D((280, 205), turn, 0.65 * zoom)
    motion[:, 2] += np.subtract(middle, (280, 205))
    cover = cv2.warpAffine(outline, motion, (480, 400))[..., None]
    ground = cv2.resize(photo(place), (480, 400), interpolation=cv2.INTER_AREA)
    picture = ground + cover * (cv2.warpAffine(cup, motion, (480, 400)) - ground)
    return 0.8 * picture, cover[..., 0] > 0.5

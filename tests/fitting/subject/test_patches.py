import pickle

import numpy as np
import pytest

from examples.make_inputs import photo
from palette_bary.fitting.subject.links import subject_link
from tests.fitting.subject.helpers import needs_model, patches, patches_in

pytestmark = needs_model


def test_they_pickle_small():
    assert len(pickle.dumps(patches_in("coffee"))) < 300_000


def test_what_does_not_count_changes_nothing():
    colors = photo("coffee", width=300)
    counts = np.ones(colors.shape[:2], bool)
    counts[:, :150] = counts[50:90, 200:240] = False
    plain, spoiled = patches(colors, counts), patches(colors * counts[..., None], counts)
    assert np.array_equal(plain.features, spoiled.features)
    assert np.array_equal(plain.colors, spoiled.colors)
    assert plain.places[:, 0].min() == pytest.approx(plain.radius, rel=0.1)


def test_too_few_pixels_give_none():
    colors, counts = photo("coffee", width=300), np.zeros((200, 300), bool)
    assert patches(colors, counts) is None
    counts[::20, ::20] = True
    assert patches(colors, counts) is None


def test_a_black_strip_links_to_nothing():
    strip = patches(np.zeros((14, 900, 3), np.float32))
    assert subject_link(strip, strip) is None
    assert subject_link(strip, patches_in("coffee")) is None

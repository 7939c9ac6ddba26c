from types import SimpleNamespace

import numpy as np

from palette_bary.fitting.overlaps.scene import scenes_of
from palette_bary.fitting.subject.model import unit
from palette_bary.fitting.subject.neighbors import subject_affinities


def bursts(count, size):
    rng = np.random.default_rng(0)
    gists = rng.normal(size=(count, 64)).repeat(size, 0) + rng.normal(0, 0.1, (count * size, 64))
    return {number: SimpleNamespace(gist=gist) for number, gist in enumerate(unit(gists))}


def test_a_small_set_has_every_pair():
    assert [len(subject_affinities(bursts(count, 1))) for count in (0, 1, 2, 13)] == [0, 0, 1, 78]


def test_a_large_set_has_few_pairs_which_lead_out_of_each_burst():
    affinities = subject_affinities(bursts(10, 30))
    assert len(affinities) < 20 * 300
    assert set(scenes_of(300, list(affinities))) == {0}
    assert all(first // 30 == second // 30 for (first, second), _ in affinities.most_common(999))

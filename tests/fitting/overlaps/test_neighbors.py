from collections import Counter

from palette_bary.fitting.overlaps.neighbors import next_pairs


def test_only_untried_pairs_that_would_join_two_scenes_are_next():
    counts = Counter({(0, 1): 9, (1, 2): 5, (0, 2): 3, (2, 3): 1})
    assert next_pairs(counts, scenes=[0, 0, 1, 2], tried={(1, 2)}) == [(0, 2), (2, 3)]

from collections import Counter

from palette_bary.fitting.overlaps.neighbors import TileSearch, likeliest_pairs
from palette_bary.fitting.overlaps.scene import scenes_of


def test_only_untried_pairs_that_would_join_two_scenes_are_next():
    counts = Counter({(0, 1): 9, (1, 2): 5, (0, 2): 3, (2, 3): 1})
    assert likeliest_pairs(counts, [0, 0, 1, 2], tried={(1, 2)}, most=3) == [(0, 2), (2, 3)]


def searched(count, overlapping):
    search, found = TileSearch(range(count)), set()
    while pairs := search.next_pairs(found, scenes_of(count, list(found))):
        found |= overlapping.intersection(pairs)
    return found, len(search.tried)


def test_a_mosaic_is_found_without_trying_every_pair():
    in_rows = {(tile, tile + 1) for tile in range(400) if tile % 20 < 19}
    grid = in_rows | {(tile, tile + 20) for tile in range(380)}
    found, tried = searched(400, grid)
    assert found == grid and tried < 15 * 400
    assert searched(400, set()) == (set(), 399)

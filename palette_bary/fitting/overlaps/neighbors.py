"""Guesses which views overlap, without comparing every pair."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations, product

import cv2
import numpy as np

from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.overlaps.views import View

ViewPair = tuple[int, int]

FEW_VIEWS = 15  # Up to here, every pair is tried.
INDEXED_FEATURES, NEAREST = 400, 8  # Features of each view, and neighbors of each feature.
CLOSE = 0.75  # A feature's neighbor counts if it is this much nearer than the last one found.
SAME_FEATURE = 150.0  # Or if it is this near, since in a dense set they may all be one feature.
TRIES_A_VIEW = 14  # Pairs for each scene in one search. At first, each view is a scene.
# A view that so many others show almost whole needs no more links: they would say the same.
ENOUGH_TWINS, ALMOST_WHOLE = 2, 0.8
FIRST_TRIES = 3  # Pairs for each view, to find those. Their links count for the untried ones.
LONGEST_ROW = 64  # Of a mosaic, in tiles: how far ahead the next row is looked for.
KD_TREES = {"algorithm": 1, "trees": 2}  # FLANN's index of randomized k-d trees.


def affinities(views: Sequence[View]) -> Counter[ViewPair]:
    """How many strong features each pair has nearly in common. Most pairs are left out."""
    if len(views) <= FEW_VIEWS:
        return Counter(combinations(range(len(views)), 2))
    # Shots that follow each other usually overlap, so they are tried if nothing better is known.
    counts = Counter((number, number + 1) for number in range(len(views) - 1))
    strongest = [view.descriptors[:INDEXED_FEATURES] for view in views]
    owners = np.repeat(np.arange(len(views)), [len(descriptors) for descriptors in strongest])
    if len(owners) <= NEAREST:
        return counts
    features = np.vstack(strongest).astype(np.float32)
    cv2.setRNGSeed(0)
    index = cv2.flann.Index(features, KD_TREES)  # type: ignore[arg-type]
    nearest, squares = index.knnSearch(features, NEAREST, params={"checks": 48})
    is_close = (squares < CLOSE**2 * squares[:, -1:]) | (squares < SAME_FEATURE**2)
    first, second = np.broadcast_arrays(owners[:, None], owners[np.asarray(nearest, np.intp)])
    is_close &= first != second
    pairs = np.sort([first[is_close], second[is_close]], 0)
    counts.update(zip(*pairs.tolist(), strict=True))
    return counts


def likeliest_pairs(
    counts: Counter[ViewPair], scenes: Sequence[int], tried: Collection[ViewPair], most: int
) -> list[ViewPair]:
    """For each scene, the `most` likeliest untried pairs that would join it to another."""
    chosen, tries = [], Counter[int]()
    for pair, _ in counts.most_common():
        first, second = (scenes[number] for number in pair)
        if first != second and pair not in tried and min(tries[first], tries[second]) < most:
            tries.update((first, second))
            chosen.append(pair)
    return sorted(chosen)


def well_linked(views: Sequence[View], links: Mapping[ViewPair, Spots]) -> set[int]:
    """The views that have ENOUGH_TWINS, as in a burst or from a tripod."""
    twins = Counter[int]()
    for pair, spots in links.items():
        shares = (
            cv2.contourArea(cv2.convexHull(places.astype(np.float32)))
            / (4 * views[number].extent.prod())
            for number, places in zip(pair, spots.places, strict=True)
        )
        if min(shares) > ALMOST_WHOLE:
            twins.update(pair)
    return {number for number, count in twins.items() if count >= ENOUGH_TWINS}


class TileSearch:
    """Which pairs to slide over each other, given that tiles are numbered row by row.

    Args:
        first_scenes: Each view's scene by its features. Pairs within one are never tried.
    """

    def __init__(self, first_scenes: Sequence[int]) -> None:
        self.first_scenes, self.tried = first_scenes, set[ViewPair]()

    def next_pairs(self, found: Collection[ViewPair], scenes: Sequence[int]) -> list[ViewPair]:
        """Empty once the search is over. `scenes` include the links that it has `found`."""
        count = len(scenes)
        if count <= FEW_VIEWS:
            return self.untried(combinations(range(count), 2))
        in_a_row = [(number, number + 1) for number in range(count - 1)]
        # Whether the rows all run one way or back and forth, a link has others beside it.
        beside = [
            (first + step, second + other_step)
            for (first, second), step, other_step in product(found, (-1, 1), (-1, 1))
        ]
        if pairs := self.untried([*in_a_row, *beside]):
            return pairs
        # Only where sliding has worked, so that a set of unlike photos isn't searched through.
        starts = {scenes[first]: first for first, _ in sorted(found, reverse=True)}
        return self.untried(
            (start, other)
            for start in starts.values()
            for other in range(max(0, start - LONGEST_ROW), min(count, start + LONGEST_ROW + 1))
            if scenes[other] != scenes[start]
        )

    def untried(self, pairs: Iterable[ViewPair]) -> list[ViewPair]:
        scenes = self.first_scenes
        chosen = {
            (first, second)
            for first, second in map(sorted, pairs)
            if first >= 0 and second < len(scenes) and scenes[first] != scenes[second]
        } - self.tried
        self.tried |= chosen
        return sorted(chosen)

"""Pairs the patches of two images, and judges by their features whether they show one thing."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.fitting.subject.model import unit
from palette_bary.fitting.subject.patches import Patches

LEAST_LIKENESS = 0.5  # Of two patches that are matched: the cosine between their features.
# A match needs so many others within this many cells, in both images. Chance scatters them.
FEWEST_NEIGHBORS, NEARBY = 3, 2.9
# A match is distinct if it is this much better than any that is so many cells away.
DISTINCT, ELSEWHERE = 0.03, 3.5
# For a link. Sky, grass and gravel match well, but one part of them as well as another.
FEWEST_MATCHES, FEWEST_DISTINCT = 12, 8
SAME_THING = 0.8  # The likeness of the matches' mean features. Two kinds of dog reach 0.75.
SAME_KIND = 0.2  # The likeness of the gists. Below it, a part in common is a coincidence.


class Matches(NamedTuple):
    """The numbers of the patches in each image, (2, count), and how good each match is."""

    numbers: NDArray[np.intp]
    likeness: NDArray[np.float32]
    is_distinct: NDArray[np.bool_]

    def where(self, keep: NDArray[np.bool_]) -> Matches:
        return Matches(self.numbers[:, keep], self.likeness[keep], self.is_distinct[keep])


def matches_between(first: Patches, second: Patches) -> Matches:
    """The patches that are each other's best match, and whose neighbors stay their neighbors."""
    table = likeness_of(first, second)
    nearest, best = table.argmax(1), table.max(1)
    is_mutual = table.argmax(0)[nearest] == np.arange(len(table))
    here = np.flatnonzero(is_mutual & (best > LEAST_LIKENESS))
    there = nearest[here]

    spans_here, spans_there = cells_away(first, here), cells_away(second, there)
    rivals = np.maximum(
        (table[here] * (spans_there > ELSEWHERE)).max(1),
        (table.T[there] * (spans_here > ELSEWHERE)).max(1),
    )
    matches = Matches(np.stack([here, there]), best[here], best[here] - rivals > DISTINCT)
    stays_near = (spans_here[:, here] < NEARBY) & (spans_there[:, there] < NEARBY)
    return matches.where(stays_near.sum(1) - 1 >= FEWEST_NEIGHBORS)


def likeness_of(first: Patches, second: Patches) -> NDArray[np.float32]:
    return unit(first.features) @ unit(second.features).T


def cells_away(patches: Patches, numbers: NDArray[np.intp]) -> NDArray[np.float32]:
    """From each of these patches to every patch."""
    across, down = (axis[numbers, None] - axis for axis in patches.cells.T)
    return np.sqrt(across * across + down * down)


def are_enough(matches: Matches) -> bool:
    is_many = len(matches.likeness) >= FEWEST_MATCHES
    return is_many and bool(matches.is_distinct.sum() >= FEWEST_DISTINCT)


def show_one_thing(matches: Matches, first: Patches, second: Patches) -> bool:
    """In a mean of features the viewpoint evens out, but what sets two things apart doesn't."""
    if not are_enough(matches) or first.gist @ second.gist < SAME_KIND:
        return False
    here = unit(first.features[matches.numbers[0]]).mean(0)
    there = unit(second.features[matches.numbers[1]]).mean(0)
    return bool(unit(here) @ unit(there) >= SAME_THING)

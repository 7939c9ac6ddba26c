"""Guesses which images show one subject, so that not every pair has to be matched."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from palette_bary.fitting.overlaps.neighbors import ViewPair
from palette_bary.fitting.subject.patches import Patches

NEAREST = 12  # So many of the likest are proposed for each image, and then ever fewer.
STEPS = 1000  # A likeness of 1 counts so much.


def subject_affinities(images: Mapping[int, Patches]) -> Counter[ViewPair]:
    """How alike the promising pairs are as wholes, in the form that `likeliest_pairs` takes."""
    numbers, gists = list(images), np.array([image.gist for image in images.values()])
    ranks = proposed_ranks(len(images) - 1)
    affinities = Counter[ViewPair]()
    for place, gist in enumerate(gists):
        likeness = gists @ gist
        likeness[place] = -np.inf
        for other in np.argsort(-likeness)[ranks].tolist():
            first, second = sorted((numbers[place], numbers[other]))
            affinities[first, second] = round(STEPS * likeness[other])
    return affinities


def proposed_ranks(others: int) -> list[int]:
    """The far ones lead out of a burst, whose shots are all nearest to each other."""
    ranks, rank = [], 0
    while rank < others:
        ranks.append(rank)
        rank = rank + 1 if rank < NEAREST else 2 * rank
    return ranks

"""The fit stage of `harmonize`: links the images that overlap, and fits each scene by itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps import neighbors
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade, fit_of
from palette_bary.fitting.overlaps.links import link
from palette_bary.fitting.overlaps.neighbors import ViewPair
from palette_bary.fitting.overlaps.scene import fit_scene, scenes_of
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.overlaps.views import View
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.results import Agreement
from palette_bary.pipeline.workers import Workers

SEARCHES = 3


class Member(NamedTuple):
    view: View
    weight: float
    is_still: bool


class Harmony(NamedTuple):
    """`fits` and `scenes` go by the members' keys, and lack those that share nothing."""

    fits: dict[int, Fit]
    scenes: list[list[int]]
    agreement: Agreement | None


def find_links(views: Sequence[View], workers: Workers) -> dict[ViewPair, Spots]:
    """The likeliest pairs first, and then those that would join the scenes found so far."""
    affinities = neighbors.affinities(views)
    tried: dict[ViewPair, Spots | None] = {}
    links: dict[ViewPair, Spots] = {}
    for _ in range(SEARCHES):
        pairs = neighbors.next_pairs(affinities, scenes_of(len(views), list(links)), tried)
        results = workers.map(link, ((views[first], views[second]) for first, second in pairs))
        tried.update(zip(pairs, workers.tracked("Linking", results, len(pairs)), strict=True))
        links = {pair: spots for pair, spots in tried.items() if spots}
    return links


def harmonized(members: Mapping[int, Member], workers: Workers) -> Harmony:
    keys, views = list(members), [member.view for member in members.values()]
    links = find_links(views, workers)
    scene_of = scenes_of(len(views), list(links))
    scenes: dict[int, dict[ViewPair, Spots]] = defaultdict(dict)
    for (first, second), spots in links.items():
        scenes[scene_of[first]][keys[first], keys[second]] = spots
    fits: dict[int, Fit] = {}
    found, gaps = [], []
    for own_links in workers.tracked("Fitting", scenes.values(), len(scenes)):
        own_fits, own_gaps = fit_one_scene(own_links, members, workers.settings)
        fits |= own_fits
        gaps += own_gaps
        found.append(list(own_fits))
    agreement = Agreement(*np.mean(gaps, 0).round(2).tolist()) if gaps else None
    return Harmony(fits, found, agreement)


def fit_one_scene(
    links: Mapping[ViewPair, Spots], members: Mapping[int, Member], settings: Settings
) -> tuple[dict[int, Fit], list[tuple[float, float]]]:
    """Its images' fits, and each link's mean gap before and after."""
    keys = sorted({key for pair in links for key in pair})
    numbers, own = {key: number for number, key in enumerate(keys)}, [members[key] for key in keys]
    colors = [member.view.colors for member in own]
    numbered = {
        (numbers[first], numbers[second]): spots for (first, second), spots in links.items()
    }
    weights = [member.weight for member in own]
    if not any(weights):  # None of them votes, so they have only each other to follow.
        weights = [1.0] * len(own)
    # An image with all of the weight is the average.
    still = [member.is_still for member in own]
    if not any(still) and np.count_nonzero(weights) == 1:
        still = [bool(weight) for weight in weights]
    grades = fit_scene(numbered, colors, weights, still)

    applied = [Grade(grade.amounts * settings["strength"]) for grade in grades]
    gaps = [
        (mean_gap(spots, NO_GRADE, NO_GRADE), mean_gap(spots, applied[first], applied[second]))
        for (first, second), spots in numbered.items()
    ]
    fits = [fit_of(*each, settings["max_slope"]) for each in zip(grades, colors, strict=True)]
    return dict(zip(keys, fits, strict=True)), gaps


def mean_gap(spots: Spots, first: Grade, second: Grade) -> float:
    return float(np.linalg.norm(spots.gaps(first, second), axis=1).mean()) * LEVELS

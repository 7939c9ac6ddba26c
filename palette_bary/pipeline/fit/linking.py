"""Decides which pairs of images to compare, and has the workers link them."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from palette_bary.fitting.overlaps import neighbors
from palette_bary.fitting.overlaps.links import link
from palette_bary.fitting.overlaps.neighbors import (
    TRIES_A_VIEW,
    TileSearch,
    ViewPair,
    likeliest_pairs,
)
from palette_bary.fitting.overlaps.scene import scenes_of
from palette_bary.fitting.overlaps.second_look import link_on_a_second_look
from palette_bary.fitting.overlaps.sliding import link_by_sliding
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.subject.links import SubjectLink, subject_link
from palette_bary.fitting.subject.neighbors import subject_affinities
from palette_bary.fitting.subject.overlaps import in_one_dye, is_loose
from palette_bary.fitting.subject.patches import Patches
from palette_bary.pipeline.workers.pool import Workers

JOININGS = 3  # Rounds of looking for links between the scenes found so far.
SUBJECT_TRIES = 8  # Pairs for each scene in one search for its subject.


def find_links(views: Sequence[View], workers: Workers) -> dict[ViewPair, Spots]:
    """The likeliest pairs first, and then those that would join the scenes found so far."""
    affinities = neighbors.affinities(views)
    tried: set[ViewPair] = set()
    links: dict[ViewPair, Spots] = {}

    def try_pairs(pairs: Iterable[ViewPair]) -> None:
        untried = [pair for pair in pairs if pair not in tried]
        links.update(links_among(untried, link, views, workers))
        tried.update(untried)

    each_alone, settled = range(len(views)), set[int]()
    if len(views) > neighbors.FEW_VIEWS:
        try_pairs(likeliest_pairs(affinities, each_alone, (), neighbors.FIRST_TRIES))
        settled = neighbors.well_linked(views, links)
        for pair in filter(settled.issuperset, list(links)):
            links[pair] = links[pair]._replace(weight=TRIES_A_VIEW / neighbors.FIRST_TRIES)
    pairs = likeliest_pairs(affinities, each_alone, (), TRIES_A_VIEW)
    try_pairs(pair for pair in pairs if not settled.issuperset(pair))
    for _ in range(JOININGS):
        scenes = scenes_of(len(views), list(links))
        # A subject's photos are mostly scenes of their own, and a full search would be in vain.
        most = len(views) // len(set(scenes)) if workers.settings["subject"] else TRIES_A_VIEW
        try_pairs(likeliest_pairs(affinities, scenes, tried, min(most, TRIES_A_VIEW)))
    # A second look gives loose links, which would disturb scenes that are sound by themselves.
    if not workers.settings["subject"]:  # Its own links would take their place.
        linked = {number for pair in links for number in pair}
        with_loners = sorted(pair for pair in tried if not linked.issuperset(pair))
        links |= links_among(with_loners, link_on_a_second_look, views, workers)
    return links | links_between_tiles(views, list(links), workers)


def links_between_tiles(
    views: Sequence[View], linked: Sequence[ViewPair], workers: Workers
) -> dict[ViewPair, Spots]:
    """For the views that features have left in separate scenes."""
    search, links = TileSearch(scenes_of(len(views), linked)), dict[ViewPair, Spots]()
    while pairs := search.next_pairs(links, scenes_of(len(views), [*linked, *links])):
        links |= links_among(pairs, link_by_sliding, views, workers)
    return links


def with_subject_links(
    overlaps: Mapping[ViewPair, Spots],
    views: Sequence[View],
    images: Mapping[int, Patches],
    workers: Workers,
) -> tuple[dict[ViewPair, Spots], dict[ViewPair, SubjectLink]]:
    """The overlaps that hold, and the subjects' links. A loose overlap gives way to those."""
    overlaps = {pair: rest for pair, spots in overlaps.items() if (rest := in_one_dye(spots))}
    firm = [
        pair for pair, spots in overlaps.items() if not is_loose(spots, *(views[n] for n in pair))
    ]
    subjects = find_subject_links(images, firm, len(views), workers)
    apart, joined = scenes_of(len(views), firm), scenes_of(len(views), [*firm, *subjects])
    kept = {
        (first, second): spots
        for (first, second), spots in overlaps.items()
        if apart[first] == apart[second] or joined[first] != joined[second]
    }
    scenes = scenes_of(len(views), list(kept))
    return kept, {
        pair: link for pair, link in subjects.items() if scenes[pair[0]] != scenes[pair[1]]
    }


def find_subject_links(
    images: Mapping[int, Patches], overlaps: Sequence[ViewPair], count: int, workers: Workers
) -> dict[ViewPair, SubjectLink]:
    """Between the scenes that `overlaps` makes of `count` images, of which these have patches."""
    affinities, tried = subject_affinities(images), set[ViewPair]()
    links: dict[ViewPair, SubjectLink] = {}
    for _ in range(1 + JOININGS):
        scenes = scenes_of(count, [*overlaps, *links])
        pairs = likeliest_pairs(affinities, scenes, tried, SUBJECT_TRIES)
        links |= links_among(pairs, subject_link, images, workers)
        tried.update(pairs)
    return links


def links_among[Seen, Link](
    pairs: Sequence[ViewPair],
    linker: Callable[[Seen, Seen], Link | None],
    views: Sequence[Seen] | Mapping[int, Seen],
    workers: Workers,
) -> dict[ViewPair, Link]:
    if not pairs:
        return {}
    results = workers.map(linker, ((views[first], views[second]) for first, second in pairs))
    found = zip(pairs, workers.tracked("Linking", results, len(pairs)), strict=True)
    return {pair: shared for pair, shared in found if shared}

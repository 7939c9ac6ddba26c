"""A quick way to link many shots of one view, as from a tripod. Coarse features do for those."""

from collections.abc import Sequence

from palette_bary.fitting.overlaps.links import link, thinned
from palette_bary.fitting.overlaps.neighbors import (
    FEW_VIEWS,
    TRIES_A_VIEW,
    ViewPair,
    well_linked,
)
from palette_bary.fitting.overlaps.scene import scenes_of
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.pipeline.fit.linking import links_among
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.photos import samples_of, views_in
from palette_bary.pipeline.sample.views import FOR_BURSTS
from palette_bary.pipeline.workers.pool import Workers

TRIED_FIRST = 6  # Shots from across the set, so that little is wasted on one that is no burst.
SPOTS = 160  # Of each link. They cover the whole frame, and agree closely.

Burst = tuple[dict[Group, Sample], dict[ViewPair, Spots]]


def as_a_burst(groups: Sequence[Group], workers: Workers) -> Burst | None:
    """The samples, and the links between their views. None unless all show much the same."""
    if len(groups) <= FEW_VIEWS or workers.settings["effort"] == "best":
        return None
    few = groups[:: len(groups) // TRIED_FIRST]
    return linked_if_alike(few, workers) and linked_if_alike(groups, workers)


def linked_if_alike(groups: Sequence[Group], workers: Workers) -> Burst | None:
    samples = samples_of(groups, FOR_BURSTS, workers)
    views = views_in(samples)
    pairs = pairs_in_a_ring(len(views))
    links = links_among(pairs, link, views, workers)
    is_one_scene = len(set(scenes_of(len(views), list(links)))) == 1
    if not is_one_scene or len(well_linked(views, links)) < len(views):
        return None
    weight = TRIES_A_VIEW * len(views) / len(links) / 2  # They stand for the untried pairs too.
    return samples, {
        pair: thinned(spots, SPOTS)._replace(weight=weight) for pair, spots in links.items()
    }


def pairs_in_a_ring(count: int) -> list[ViewPair]:
    """Each with the next, and with one further on, so that errors can't add up along a chain."""
    pairs = set()
    for first in range(count):
        for stride in (1, round(count**0.5)):
            if (second := (first + stride) % count) != first:
                pairs.add((min(first, second), max(first, second)))
    return sorted(pairs)

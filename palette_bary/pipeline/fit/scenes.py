"""The fit stage of `harmonize`: links the images that overlap, and fits each scene by itself."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from palette_bary.color.agreement import Agreement
from palette_bary.errors import UsageError
from palette_bary.files.paths import identity
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps import neighbors
from palette_bary.fitting.overlaps.coverage import keeping_hues
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade, fit_of
from palette_bary.fitting.overlaps.links import link
from palette_bary.fitting.overlaps.neighbors import (
    TRIES_A_VIEW,
    TileSearch,
    ViewPair,
    likeliest_pairs,
)
from palette_bary.fitting.overlaps.scene import fit_scene, scenes_of
from palette_bary.fitting.overlaps.second_look import link_on_a_second_look
from palette_bary.fitting.overlaps.sliding import link_by_sliding
from palette_bary.fitting.overlaps.spots import Spots, mean_gap, unchanged
from palette_bary.fitting.overlaps.views import View
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.checks import require_enough
from palette_bary.pipeline.plan.groups import Group, InputItem, images_in
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_PHOTOS, sample_frame
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import listed

NEEDS = "harmonize needs at least {} usable images"
ALONE = "it shares nothing with the others, so it is left as it is"
JOININGS = 3  # Rounds of looking for links between the scenes found so far.


class Harmony(NamedTuple):
    fitted: dict[Group, tuple[Sample, Fit]]
    agreements: list[Agreement]
    warnings: list[str]


def with_references(
    inputs: Sequence[Group], references: Sequence[Group]
) -> tuple[list[Group], list[Group]]:
    """The inputs and then any other references, and which of those are the references."""
    by_file = {identity(group.name): group for group in inputs}
    chosen = {by_file.get(identity(group.name), group) for group in references}
    groups = [*inputs, *(group for group in references if group in chosen)]
    return groups, [group for group in groups if group in chosen]


def reference_view(image: InputItem, sample: Sample) -> View:
    if not sample.view:
        raise UsageError(f"the reference {image.name}: {sample.problem}")
    return sample.view


def harmonized(groups: Sequence[Group], references: Sequence[Group], workers: Workers) -> Harmony:
    settings, detail = workers.settings, FOR_PHOTOS[workers.settings["effort"]]
    tasks = ((image, None, detail, settings) for image in images_in(groups))
    reading = workers.tracked("Reading", workers.map(sample_frame, tasks), len(groups))
    samples = dict(zip(groups, reading, strict=True))
    for group in references:
        reference_view(group.images[0], samples[group])
    views = {group: sample.view for group, sample in samples.items() if sample.view}
    problems = [f"{group.name}: {samples[group].problem}" for group in groups if group not in views]
    require_enough(NEEDS, 2, len(views), problems)

    usable, links = list(views), find_links(list(views.values()), workers)
    scene_of = scenes_of(len(views), list(links))
    links_by_scene: dict[int, dict[ViewPair, Spots]] = defaultdict(dict)
    for pair, spots in links.items():
        links_by_scene[scene_of[pair[0]]][pair] = spots
    fitted = {group: (sample, Fit()) for group, sample in samples.items()}
    fitted |= dict.fromkeys(usable, (Sample(), Fit(notes=(ALONE,))))
    scenes, gaps = [], []
    for scene_links in workers.tracked("Fitting", links_by_scene.values(), len(links_by_scene)):
        fits, scene_gaps = fit_one_scene(scene_links, usable, views, references, settings)
        fitted |= {group: (Sample(), fit) for group, fit in fits.items()}
        scenes.append(list(fits))
        gaps += scene_gaps
    require_links(scenes, references)
    agreement = Agreement(*np.mean(gaps, 0).round(2).tolist())
    return Harmony(fitted, [agreement], list(remarks(scenes, references)))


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
        try_pairs(likeliest_pairs(affinities, scenes, tried, TRIES_A_VIEW))
    # A second look gives loose links, which would disturb scenes that are sound by themselves.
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


def links_among(
    pairs: Sequence[ViewPair],
    linker: Callable[[View, View], Spots | None],
    views: Sequence[View],
    workers: Workers,
) -> dict[ViewPair, Spots]:
    if not pairs:
        return {}
    results = workers.map(linker, ((views[first], views[second]) for first, second in pairs))
    found = zip(pairs, workers.tracked("Linking", results, len(pairs)), strict=True)
    return {pair: spots for pair, spots in found if spots}


def fit_one_scene(
    links: Mapping[ViewPair, Spots],
    groups: Sequence[Group],
    views: Mapping[Group, View],
    references: Sequence[Group],
    settings: Settings,
) -> tuple[dict[Group, Fit], list[tuple[float, float]]]:
    """Its images' fits, and each link's mean gap before and after. Links number the `groups`."""
    places = sorted({place for pair in links for place in pair})
    members = [groups[place] for place in places]
    numbers = {place: number for number, place in enumerate(places)}
    numbered = {
        (numbers[first], numbers[second]): spots for (first, second), spots in links.items()
    }
    colors, weights = (
        [views[group].colors for group in members],
        [group.weight for group in members],
    )
    if not any(weights):  # None of them votes, so they have only each other to follow.
        weights = [1.0] * len(members)
    is_held = [group in references for group in members]
    if not any(is_held) and np.count_nonzero(weights) == 1:  # That one is the average.
        is_held = [bool(weight) for weight in weights]
    grades = fit_scene(numbered, colors, weights, is_held)

    strengths = [group.images[0].strength for group in members]
    applied = [Grade(grade.amounts * share) for grade, share in zip(grades, strengths, strict=True)]
    shared = {
        (first, second): unchanged(spots, grades[first], grades[second])
        for (first, second), spots in numbered.items()
    }
    gaps = [
        (mean_gap(spots, NO_GRADE, NO_GRADE), mean_gap(spots, applied[first], applied[second]))
        for (first, second), spots in shared.items()
    ]
    fits = [fit_of(*each, settings["max_slope"]) for each in zip(grades, colors, strict=True)]
    fits = keeping_hues(fits, shared, grades, settings["max_slope"])
    return dict(zip(members, fits, strict=True)), gaps


def require_links(scenes: Sequence[Sequence[Group]], references: Sequence[Group]) -> None:
    if references and not any(group in references for scene in scenes for group in scene):
        raise UsageError(
            f"no image shows the same things as {listed([group.name for group in references])}; "
            "`match` gives them its colors, and `average` their own"
        )
    if not scenes:
        raise UsageError(
            "no two images show the same things; `average` gives unlike images one look"
        )


def remarks(scenes: Sequence[Sequence[Group]], references: Sequence[Group]) -> Iterator[str]:
    if len(scenes) > 1:
        firsts = listed([scene[0].name for scene in scenes], 5)
        yield f"{len(scenes)} scenes were harmonized separately; they start at {firsts}"
    adrift = [
        group.name for scene in scenes if set(references).isdisjoint(scene) for group in scene
    ]
    if references and adrift:
        yield f"{listed(adrift)}: not linked to the reference, so harmonized only with each other"

"""The fit stage of `harmonize`: fits each scene by itself, and then any subject across them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from palette_bary.color.agreement import Agreement
from palette_bary.errors import UsageError
from palette_bary.files.paths import identity
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.coverage import keeping_hues
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade, fit_of
from palette_bary.fitting.overlaps.links import grid_over
from palette_bary.fitting.overlaps.neighbors import ViewPair
from palette_bary.fitting.overlaps.scene import fit_scene, scenes_of
from palette_bary.fitting.overlaps.spots import Spots, mean_gap, unchanged
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.subject.links import SubjectLink
from palette_bary.fitting.subject.relighting import grade_for, relit
from palette_bary.fitting.subject.solving import lights_for
from palette_bary.pipeline.fit.bursts import as_a_burst
from palette_bary.pipeline.fit.compared import Compared, Squares
from palette_bary.pipeline.fit.linking import find_links, with_subject_links
from palette_bary.pipeline.fit.to_reference import offer_of_subject
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.checks import require_enough
from palette_bary.pipeline.plan.groups import Group, InputItem
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.patches import PatchReader
from palette_bary.pipeline.sample.photos import samples_of, views_in
from palette_bary.pipeline.sample.views import FOR_PHOTOS
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import listed

NEEDS = "harmonize needs at least {} usable images"
ALONE = "it shares nothing with the others, so it is left as it is"

Gaps = list[tuple[float, float]]
"""Each link's, before and after, in levels."""


class Harmony(NamedTuple):
    fitted: dict[Group, tuple[Sample, Fit]]
    agreements: list[Agreement]
    warnings: list[str]
    compared: Compared


class Member(NamedTuple):
    """A usable image, and what it gets. `grade` is its fit to its overlaps, before any limits."""

    group: Group
    view: View
    is_reference: bool
    grade: Grade = NO_GRADE
    fit: Fit = Fit(notes=(ALONE,))

    def applied(self, *grades: Grade) -> Grade:
        """Roughly what its strength makes of these, one after the other."""
        return Grade(self.group.images[0].strength * np.sum([each.amounts for each in grades], 0))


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


def harmonized(
    groups: Sequence[Group],
    references: Sequence[Group],
    workers: Workers,
    reader: PatchReader | None,
) -> Harmony:
    settings, detail = workers.settings, FOR_PHOTOS[workers.settings["effort"]]
    if not reader and (burst := as_a_burst(groups, workers)):
        samples, overlaps = burst
        require_views(samples, references)
    else:
        samples = samples_of(groups, detail._replace(for_subject=bool(reader)), workers, reader)
        require_views(samples, references)
        overlaps = find_links(views_in(samples), workers)
    members = [
        Member(group, sample.view, group in references)
        for group, sample in samples.items()
        if sample.view
    ]
    views, subjects = views_in(samples), dict[ViewPair, SubjectLink]()
    patches = {
        number: found
        for number, member in enumerate(members)
        if (found := samples[member.group].patches)
    }
    if patches:
        overlaps, subjects = with_subject_links(overlaps, views, patches, workers)
    scenes = linked_groups(members, [*overlaps, *subjects])
    require_links(scenes, references, settings)

    scene_of, gaps = scenes_of(len(members), list(overlaps)), Gaps()
    links_by_scene: dict[int, dict[ViewPair, Spots]] = defaultdict(dict)
    for pair, spots in overlaps.items():
        links_by_scene[scene_of[pair[0]]][pair] = spots
    for scene_links in workers.tracked("Fitting", links_by_scene.values(), len(links_by_scene)):
        gaps += fit_one_scene(scene_links, members, settings)
    if subjects:
        gaps += fit_subjects(subjects, scene_of, members, settings)

    fitted = {group: (sample, Fit()) for group, sample in samples.items()}
    fitted |= {member.group: (Sample(), member.fit) for member in members}
    agreement = Agreement(*np.mean(gaps, 0).round(2).tolist())
    compared = compared_in(members, overlaps, subjects) if reader and settings["preview"] else {}
    return Harmony(fitted, [agreement], list(remarks(scenes, references)), compared)


def require_views(samples: Mapping[Group, Sample], references: Sequence[Group]) -> None:
    """Raises UsageError unless the references have views, and at least two images do."""
    for group in references:
        reference_view(group.images[0], samples[group])
    problems = [f"{group.name}: {each.problem}" for group, each in samples.items() if not each.view]
    require_enough(NEEDS, 2, len(samples) - len(problems), problems)


def linked_groups(members: Sequence[Member], pairs: Sequence[ViewPair]) -> list[list[Group]]:
    scenes = defaultdict(list)
    for member, scene in zip(members, scenes_of(len(members), pairs), strict=True):
        scenes[scene].append(member.group)
    return [scene for scene in scenes.values() if len(scene) > 1]


def fit_one_scene(
    links: Mapping[ViewPair, Spots], members: list[Member], settings: Settings
) -> Gaps:
    """Gives the members that these links number their grades and fits."""
    places = sorted({place for pair in links for place in pair})
    scene = [members[place] for place in places]
    numbers = {place: number for number, place in enumerate(places)}
    numbered = {
        (numbers[first], numbers[second]): spots for (first, second), spots in links.items()
    }
    colors = [member.view.colors for member in scene]
    weights = [member.group.weight for member in scene]
    if not any(weights):  # None of them votes, so they have only each other to follow.
        weights = [1.0] * len(scene)
    is_held = [member.is_reference for member in scene]
    if not any(is_held) and np.count_nonzero(weights) == 1:  # That one is the average.
        is_held = [bool(weight) for weight in weights]
    grades = fit_scene(numbered, colors, weights, is_held)

    shared = {
        (first, second): unchanged(spots, grades[first], grades[second])
        for (first, second), spots in numbered.items()
    }
    fits = [fit_of(*each, settings["max_slope"]) for each in zip(grades, colors, strict=True)]
    fits = keeping_hues(fits, shared, grades, settings["max_slope"])
    for place, grade, fit in zip(places, grades, fits, strict=True):
        members[place] = members[place]._replace(grade=grade, fit=fit)
    applied = [member.applied(grade) for member, grade in zip(scene, grades, strict=True)]
    return [
        (mean_gap(spots, NO_GRADE, NO_GRADE), mean_gap(spots, applied[first], applied[second]))
        for (first, second), spots in shared.items()
    ]


def fit_subjects(
    links: Mapping[ViewPair, SubjectLink],
    scene_of: Sequence[int],
    members: list[Member],
    settings: Settings,
) -> Gaps:
    """Each linked scene takes one light on top of its fits, so that its images go on agreeing."""
    edges = [
        (scene_of[first], scene_of[second], link.gap(members[first].grade, members[second].grade))
        for (first, second), link in links.items()
    ]
    weights = np.bincount(scene_of, [member.group.weight for member in members])
    is_still = np.bincount(scene_of, [member.is_reference for member in members]) > 0
    lights, applied = lights_for(edges, weights, is_still), {}
    linked = {scene for edge in edges for scene in edge[:2]}
    for number, (member, scene) in enumerate(zip(members, scene_of, strict=True)):
        if scene in linked:
            fit = relit(member.fit, lights[scene], member.view.colors, settings["max_slope"])
            members[number] = member._replace(fit=fit)
            applied[number] = member.applied(
                member.grade, grade_for(lights[scene], member.view.colors)
            )
    return [
        (link.distance(), link.distance(applied[first], applied[second]))
        for (first, second), link in links.items()
    ]


def compared_in(
    members: Sequence[Member],
    overlaps: Mapping[ViewPair, Spots],
    subjects: Mapping[ViewPair, SubjectLink],
) -> Compared:
    squares = [list[Squares]() for _ in members]
    for pair, spots in overlaps.items():
        for number, places in zip(pair, spots.places, strict=True):
            squares[number].append(Squares(places, grid_over(members[number].view)[1]))
    for pair, link in subjects.items():
        for number, places, radius in zip(pair, link.spots.places, link.radii, strict=True):
            squares[number].append(Squares(places, radius))
    return {
        member.group.images[0].number: its for member, its in zip(members, squares, strict=True)
    }


def require_links(
    scenes: Sequence[Sequence[Group]], references: Sequence[Group], settings: Settings
) -> None:
    offer = offer_of_subject(settings)
    if references and not any(group in references for scene in scenes for group in scene):
        raise UsageError(
            f"no image shows the same things as {listed([group.name for group in references])}; "
            f"{offer}`match` gives them its colors, and `average` their own"
        )
    if not scenes:
        raise UsageError(
            f"no two images show the same things; {offer}`average` gives unlike images one look"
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

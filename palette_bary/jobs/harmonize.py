"""`harmonize`: give the same things the same color in every image that shows them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

from palette_bary.errors import UsageError
from palette_bary.files.paths import identity
from palette_bary.fitting.fit import Fit
from palette_bary.pipeline.checks import require_enough, require_good_headers
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.frame_by_frame import clips_and_stills, frame_count_of
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.holding import as_still, hold_clip, views_of
from palette_bary.pipeline.options import HarmonizeOptions, Inputs, Settings
from palette_bary.pipeline.plan import Plan, images_in, plan_files
from palette_bary.pipeline.recolor import orders_for, render_all
from palette_bary.pipeline.render import Treatment
from palette_bary.pipeline.report import Tally, tally_of, together
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.sample import Sample
from palette_bary.pipeline.scenes import Harmony, Member, harmonized
from palette_bary.pipeline.settings import as_list, settings_from
from palette_bary.pipeline.views import FOR_PHOTOS, Viewed, read_view
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed

NEEDS = "harmonize needs at least {} usable images"
ALONE = "it shares nothing with the others, so it is left as it is"


def harmonize(
    inputs: Inputs, to: Inputs | None = None, **options: Unpack[HarmonizeOptions]
) -> Report:
    """Find what the images share, and give each shared spot the average of its colors.

    Args:
        inputs: Files, directories or glob patterns.
        to: An image to hold still, whether it is among the inputs or not. Clips need one.

    Raises:
        UsageError: If nothing could be done, as when no two images share anything.
    """
    settings = settings_from(options, HarmonizeOptions)
    plan = plan_files("harmonize", inputs, settings, to=to, depends_on="the set")
    report = close("harmonize", plan, run_harmonize(plan, settings), settings, HarmonizeOptions)
    references = None if to is None else [str(path) for path in as_list(to)]
    return replace(report, settings=report.settings | {"to": references})


def run_harmonize(plan: Plan, settings: Settings) -> Tally:
    clips, stills = clips_and_stills(plan, settings)
    if clips and not plan.references:
        raise UsageError(
            f"{clips[0].name} is a clip, so harmonize needs --to; `average` gives clips one palette"
        )
    groups, still = with_references(stills, plan.references, settings)
    # An image that is only there as the clips' reference has nothing to be linked to.
    has_stills = not clips or len(groups) > len(still)
    if has_stills:
        require_good_headers(NEEDS, 2, groups)
    if not plan.has_work:
        return Tally()
    images, frames = images_in([*groups, *clips]), sum(map(frame_count_of, images_in(clips)))
    with Workers(images, settings, frames, with_torch=False) as workers:
        views = views_of(
            images_in([groups[own] for own in sorted(still)] if clips else []), settings
        )
        tallies = [harmonize_stills(groups, still, plan, workers, has_stills)] if stills else []
        orders = [order for clip in clips for order in orders_for(clip, plan)]
        return together(tallies + [hold_clip(order, views, workers) for order in orders])


def harmonize_stills(
    groups: Sequence[Group], still: set[int], plan: Plan, workers: Workers, must_link: bool
) -> Tally:
    images, detail = images_in(groups), FOR_PHOTOS[workers.settings["effort"]]
    viewed, harmony = [], Harmony({}, [], None)
    if must_link:
        reading = workers.map(read_view, ((image, detail, workers.settings) for image in images))
        viewed = list(workers.tracked("Reading", reading, len(images)))
        harmony = harmonized(members_of(groups, viewed, still), workers)
        require_links(harmony, groups, still)
    inputs = set(plan.groups)
    tasks = [
        (order, treatment_for(number, viewed[number], harmony) if viewed else Treatment())
        for number, group in enumerate(groups)
        if group in inputs
        for order in orders_for(group, plan)
    ]
    outcomes = render_all(tasks, len(tasks), plan, workers)
    tally = tally_of(workers.tracked("Recoloring", outcomes, len(tasks)), None)
    return replace(tally, agreement=harmony.agreement, warnings=[*remarks(harmony, groups, still)])


def with_references(
    inputs: Sequence[Group], references: Sequence[Group], settings: Settings
) -> tuple[list[Group], set[int]]:
    """The inputs and then any other references, and the numbers of those to hold still."""
    groups, still = list(inputs), set()
    numbers = {identity(group.name): number for number, group in enumerate(groups)}
    for reference in references:
        number = numbers.get(identity(reference.name), len(groups))
        if number == len(groups):
            groups.append(replace(reference, images=(as_still(reference.images[0], settings),)))
        still.add(number)
    return groups, still


def members_of(
    groups: Sequence[Group], viewed: Sequence[Viewed], still: set[int]
) -> dict[int, Member]:
    members, problems = {}, []
    for number, (group, (view, blankness, error)) in enumerate(zip(groups, viewed, strict=True)):
        if view:
            members[number] = Member(view, group.weight, number in still)
        elif number in still:
            raise UsageError(f"the reference {group.name}: {error or blankness}")
        else:
            problems.append(f"{group.name}: {error or blankness}")
    require_enough(NEEDS, 2, len(members), problems)
    return members


def require_links(harmony: Harmony, groups: Sequence[Group], still: set[int]) -> None:
    if still and not still & harmony.fits.keys():
        names = listed([groups[number].name for number in sorted(still)])
        raise UsageError(
            f"no image shows the same things as {names}; `match` gives them its colors, "
            "and `average` their own"
        )
    if not harmony.fits:
        raise UsageError(
            "no two images show the same things; `average` gives unlike images one look"
        )


def treatment_for(number: int, viewed: Viewed, harmony: Harmony) -> Treatment:
    if viewed.view:
        return Treatment(fit=harmony.fits.get(number, Fit(notes=(ALONE,))))
    return Treatment(Sample(None, viewed.blankness, {number: viewed.error} if viewed.error else {}))


def remarks(harmony: Harmony, groups: Sequence[Group], still: set[int]) -> Iterator[str]:
    if len(harmony.scenes) > 1:
        firsts = listed([groups[scene[0]].name for scene in harmony.scenes], 5)
        yield f"{len(harmony.scenes)} scenes were harmonized separately; they start at {firsts}"
    adrift = [number for scene in harmony.scenes if not still & set(scene) for number in scene]
    if still and adrift:
        names = listed([groups[number].name for number in adrift])
        yield f"{names}: not linked to the reference, so harmonized only with each other"

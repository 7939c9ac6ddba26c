"""`harmonize`: give the same things the same color in every image that shows them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from palette_bary.color.agreement import Agreement
from palette_bary.errors import FileError, UsageError
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.overlaps.grades import Grade
from palette_bary.fitting.overlaps.views import View
from palette_bary.fitting.to_reference import grades_over
from palette_bary.pipeline.fit.correction import correction_for
from palette_bary.pipeline.fit.scenes import (
    NEEDS,
    Harmony,
    harmonized,
    reference_view,
    with_references,
)
from palette_bary.pipeline.fit.to_reference import fit_grade, link_frames
from palette_bary.pipeline.options.checking import as_list, settings_from
from palette_bary.pipeline.options.declarations import HarmonizeOptions, Inputs, Settings
from palette_bary.pipeline.plan.checks import clips_and_stills, require_good_headers
from palette_bary.pipeline.plan.groups import Group, images_in
from palette_bary.pipeline.plan.planning import Plan, RenderRequest, plan_files
from palette_bary.pipeline.render.batches import render_all, tasks_for
from palette_bary.pipeline.render.clips import (
    RenderedFrame,
    frame_requests,
    render_frame,
    write_frames,
)
from palette_bary.pipeline.render.images import RenderTask
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.totals import RunTotals
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_CLIPS, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import counted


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
    totals, names = run_harmonize(plan, settings), None if to is None else [*map(str, as_list(to))]
    return finish_job("harmonize", plan, totals, settings, HarmonizeOptions, to=names)


def run_harmonize(plan: Plan, settings: Settings) -> RunTotals:
    clips, stills = clips_and_stills(plan.groups, settings)
    if clips and not plan.references:
        raise UsageError(
            f"{clips[0].name} is a clip, so harmonize needs --to; `average` gives clips one palette"
        )
    groups, references = with_references(stills, plan.references)
    # An image that is only there as the clips' reference has nothing to be linked to.
    must_link = not clips or len(groups) > len(references)
    if must_link:
        require_good_headers(NEEDS, 2, groups)
    totals, frames = RunTotals(), sum(clip.frame_count() for clip in images_in(clips))
    if not plan.has_work:
        return totals
    with Workers(plan.sources, settings, frames, with_torch=False) as workers:
        views = [
            reference_view(
                image, sample_frame(image, None, FOR_CLIPS[settings["effort"]], settings)
            )
            for image in images_in(references if clips else [])
        ]
        if stills:
            harmony = harmonized(groups, references, workers) if must_link else Harmony({}, [], [])
            render_stills(stills, harmony, plan, workers, totals)
        for request in plan.requests_for(clips):
            harmonize_clip(request, views, workers, totals)
    return totals


def render_stills(
    groups: Sequence[Group], harmony: Harmony, plan: Plan, workers: Workers, totals: RunTotals
) -> None:
    tasks: list[RenderTask] = []
    for group in groups:
        sample, fit = harmony.fitted.get(group, (Sample(), Fit()))
        tasks += tasks_for(group, plan.requests_for([group]), sample, fit, workers.settings)
    totals.add(workers.tracked("Recoloring", render_all(tasks, len(tasks), workers), len(tasks)))
    totals.agreements += harmony.agreements
    totals.warnings += harmony.warnings


def harmonize_clip(
    request: RenderRequest, references: Sequence[View], workers: Workers, totals: RunTotals
) -> None:
    """All frames are linked first, since one that shares nothing waits for those after it."""
    clip, settings = request.image, workers.settings
    try:
        links = link_frames(clip, references, workers)
    except FileError as error:
        totals.add([Outcome(clip.number, str(error))])
        return
    holds = {number: hold for number, hold in enumerate(links) if hold}

    def rendered() -> Iterator[RenderedFrame]:
        frames = frames_of(clip, FOR_CLIPS[settings["effort"]])
        tasks = zip(frame_requests(request), frames, grades_over(holds), strict=False)
        yield from workers.map(grade_frame, ((*task, settings) for task in tasks))

    outcome, of_frames = write_frames(request, rendered(), workers)
    totals.add([outcome])
    totals.add_sequence(list(enumerate(of_frames)))
    gaps = np.mean([hold.gaps for hold in holds.values()], 0)
    totals.agreements.append(Agreement(*gaps.round(2).tolist()))
    if adrift := len(links) - len(holds):
        totals.warnings.append(
            f"{clip.name}: {counted(adrift, 'frame')} shared nothing with the reference, "
            "and took the grade of the frames around"
        )


def grade_frame(
    request: RenderRequest, frame: Picture, grade: Grade, settings: Settings
) -> RenderedFrame:
    sample = sample_frame(request.image, frame, None, settings, with_palette=True)
    correction = correction_for(request.image, sample, fit_grade(grade, sample, settings), settings)
    how, outcome = render_frame(request, correction, sample, settings)
    return how, replace(outcome, change=None)  # Its agreement is measured on the spots.

"""`harmonize`: give the same things the same color in every image that shows them."""

from typing import Unpack

from palette_bary.errors import FileError, UsageError, failing_alone
from palette_bary.fitting.fit import Fit
from palette_bary.jobs.harmonize_clip import harmonize_clip
from palette_bary.pipeline.fit.clip_subjects import SubjectHolder
from palette_bary.pipeline.fit.scenes import (
    NEEDS,
    Harmony,
    harmonized,
    reference_view,
    with_references,
)
from palette_bary.pipeline.fit.timing import survey_of
from palette_bary.pipeline.fit.to_reference import Reference
from palette_bary.pipeline.options.checking import as_list, settings_from
from palette_bary.pipeline.options.declarations import HarmonizeOptions, Inputs, Settings
from palette_bary.pipeline.plan.checks import clips_and_stills, require_good_headers
from palette_bary.pipeline.plan.groups import InputItem, images_in
from palette_bary.pipeline.plan.planning import Plan, plan_files
from palette_bary.pipeline.render.batches import render_all, tasks_for
from palette_bary.pipeline.render.images import RenderTask
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.totals import RunTotals
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.patches import PatchReader
from palette_bary.pipeline.sample.views import FOR_CLIPS, sample_frame
from palette_bary.pipeline.workers.pool import Workers


def harmonize(
    inputs: Inputs, to: Inputs | None = None, **options: Unpack[HarmonizeOptions]
) -> Report:
    """Find what the images share, and give each shared spot the average of its colors.

    Args:
        inputs: Files, directories or glob patterns.
        to: An image to hold still, whether it is among the inputs or not. Clips need one,
            or a clip to follow through time.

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
    reader = PatchReader(settings) if settings["subject"] else None
    with Workers(plan.sources, settings, frames, with_torch=False) as workers:
        for_clips = [
            reference_for_clips(image, workers) for image in images_in(references) if clips
        ]
        if stills:
            harmony = Harmony({}, [], [], {})
            if must_link:
                harmony = harmonized(groups, references, workers, reader)
            tasks: list[RenderTask] = []
            for group in stills:
                sample, fit = harmony.fitted.get(group, (Sample(), Fit()))
                tasks += tasks_for(group, plan.requests_for([group]), sample, fit, workers.settings)
            outcomes = render_all(tasks, len(tasks), workers)
            totals = RunTotals(
                warnings=harmony.warnings, agreements=harmony.agreements, compared=harmony.compared
            )
            totals.add(workers.tracked("Recoloring", outcomes, len(tasks)))
        holder = None
        if reader:
            holder = SubjectHolder(images_in(references), reader, workers, totals.compared)
        for request in plan.requests_for(clips):
            harmonize_clip(request, for_clips, workers, totals, holder)
    totals.device = reader.device if reader else None
    return totals


def reference_for_clips(image: InputItem, workers: Workers) -> Reference:
    if image.source.clip and image.frame_count() != 1:
        try:
            with failing_alone():
                return survey_of(image, workers)
        except FileError as error:
            raise UsageError(f"the reference {image.name}: {error}") from error
    detail = FOR_CLIPS[workers.settings["effort"]]
    return reference_view(image, sample_frame(image, None, detail, workers.settings))

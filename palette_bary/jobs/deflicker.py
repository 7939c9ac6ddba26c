"""`deflicker`: give what each frame shows the colors that it has in the frames around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, tee
from typing import Unpack

from palette_bary.color.agreement import Jumps
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.devices import Device
from palette_bary.fitting.in_time import Window
from palette_bary.pipeline.fit.correction import correction_for
from palette_bary.pipeline.fit.in_time import fit_frame, windows_for
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import (
    FEWEST_FRAMES,
    DeflickerOptions,
    Inputs,
    Settings,
)
from palette_bary.pipeline.plan.checks import clips_and_stills, good_headers, require_good_headers
from palette_bary.pipeline.plan.groups import Group, InputItem, images_in
from palette_bary.pipeline.plan.planning import Plan, RenderRequest, plan_files
from palette_bary.pipeline.render.clips import (
    RenderedFrame,
    frame_requests,
    render_frame,
    write_frames,
)
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.totals import AgreementMeter, RunTotals
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_FRAMES, frames_of, sample_frame
from palette_bary.pipeline.workers.pool import Workers
from palette_bary.wording import listed

NEEDS = "deflicker needs at least {} usable images"
SCENE_CHANGES = "the scene changes at {}; each side is smoothed on its own"
FRAMES_A_TASK = 8


def deflicker(inputs: Inputs, **options: Unpack[DeflickerOptions]) -> Report:
    """Remove flicker from a sequence, and keep its slow changes.

    Args:
        inputs: Clips, or the frames in order: files, directories or glob patterns.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = settings_from(options, DeflickerOptions)
    plan = plan_files("deflicker", inputs, settings, depends_on="the sequence")
    return finish_job("deflicker", plan, run_deflicker(plan, settings), settings, DeflickerOptions)


def run_deflicker(plan: Plan, settings: Settings) -> RunTotals:
    """Each clip is a sequence of its own, and all the single images make one."""
    clips, stills = clips_and_stills(plan.groups, settings)
    if stills and (not clips or good_headers(stills, 1)[0]):
        require_good_headers(NEEDS, FEWEST_FRAMES, stills)
    if not plan.has_work:
        return RunTotals()
    totals, frames = RunTotals(Device()), sum(image.frame_count() for image in plan.images)
    with Workers(plan.sources, settings, frames, with_torch=False) as workers:
        if stills:
            steady_stills(stills, plan, workers, totals)
        for request in plan.requests_for(clips):
            steady_clip(request, workers, totals)
    return totals


def steady_stills(groups: Sequence[Group], plan: Plan, workers: Workers, totals: RunTotals) -> None:
    """The frames that are written already still count as neighbors."""
    images, cuts = images_in(groups), list[int]()
    requests = [plan.requests.get(group, [None])[0] for group in groups]
    total = sum(request is not None for request in requests)
    rendered = steadied(((image, None) for image in images), requests, total, cuts, workers)
    outcomes = (outcome for _, outcome in workers.tracked("Recoloring", rendered, total))
    totals.add(outcomes, AgreementMeter(Jumps))
    totals.add_sequence(sorted(totals.outcomes.items()))
    if cuts:
        totals.warnings.append(SCENE_CHANGES.format(listed([images[n].name.name for n in cuts], 5)))


def steady_clip(request: RenderRequest, workers: Workers, totals: RunTotals) -> None:
    clip, cuts, meter = request.image, list[int](), AgreementMeter(Jumps)
    frames = ((clip, frame) for frame in frames_of(clip, FOR_FRAMES[workers.settings["effort"]]))
    total = FRAMES_A_TASK * workers.count  # The true count is only an estimate for some videos.
    rendered = steadied(frames, frame_requests(request), total, cuts, workers)
    measured = ((how, meter.passed(outcome)) for how, outcome in rendered)
    outcome, of_frames = write_frames(request, measured, workers)
    totals.add([outcome], meter if of_frames else None)
    totals.add_sequence(list(enumerate(of_frames)))
    if cuts:
        places = listed([f"frame {number + 1}" for number in cuts], 5)
        totals.warnings.append(f"{clip.name}: {SCENE_CHANGES.format(places)}")


def steadied(
    frames: Iterable[tuple[InputItem, Picture | None]],
    requests: Iterable[RenderRequest | None],
    total: int,
    cuts: list[int],
    workers: Workers,
) -> Iterator[RenderedFrame]:
    """Sample, fit and render a sequence as a stream. Frames with no request are only sampled."""
    settings, detail = workers.settings, FOR_FRAMES[workers.settings["effort"]]
    reading = workers.map(sample_frame, ((*frame, detail, settings, True) for frame in frames))
    ahead, behind = tee(reading)
    windows = windows_for(ahead, cuts, workers)
    tasks = (
        (request, replace(sample, view=None), window)
        for sample, request, window in zip(behind, requests, windows, strict=False)
        if request
    )
    # Neighbors' windows hold nearly the same frames, which a batch sends only once.
    batches = workers.batches(tasks, total, FRAMES_A_TASK)
    results = workers.map(fit_and_render, ((batch, settings) for batch in batches))
    yield from chain.from_iterable(results)


def fit_and_render(
    tasks: Sequence[tuple[RenderRequest, Sample, Window | None]], settings: Settings
) -> list[RenderedFrame]:
    rendered = []
    for request, sample, window in tasks:
        correction = correction_for(request.image, sample, fit_frame(window, settings), settings)
        rendered.append(render_frame(request, correction, sample, settings))
    return rendered

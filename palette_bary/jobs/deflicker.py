"""`deflicker`: give what each frame shows the colors that it has in the frames around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, tee
from typing import Unpack

from palette_bary.errors import FileError, UsageError
from palette_bary.files.images.picture import Picture
from palette_bary.fitting.devices import Device
from palette_bary.fitting.in_time.windows import Window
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
from palette_bary.pipeline.render.trial import measured_on, moved_by, moves_under
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.flicker import Steadied
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.sequence_log import SequenceLog
from palette_bary.pipeline.report.totals import RunTotals
from palette_bary.pipeline.sample.frames import sample_in_sequence
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.sample.views import FOR_FRAMES, frames_of
from palette_bary.pipeline.workers.pool import Workers

NEEDS = "deflicker needs at least {} usable images"
NO_SUCH_FRAME = "--cut {} is past the last frame, which is {}; frames are counted from 0"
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
    check_cuts(settings["cut"], clips, stills)
    if not plan.has_work:
        return RunTotals()
    totals, frames = RunTotals(Device()), sum(image.frame_count() for image in plan.images)
    with Workers(plan.sources, settings, frames, with_torch=False) as workers:
        if stills:
            steady_stills(stills, plan, workers, totals)
        for request in plan.requests_for(clips):
            steady_clip(request, workers, totals)
    return totals


def check_cuts(cuts: Sequence[int], clips: Sequence[Group], stills: Sequence[Group]) -> None:
    if not cuts:
        return
    if (sequences := len(clips) + bool(stills)) > 1:
        raise UsageError(f"--cut is for one sequence, and there are {sequences}; run each alone")
    count = sum(image.frame_count() for image in images_in([*clips, *stills]))
    if clips and max(cuts) >= count:  # Some videos' headers only give an estimate.
        try:
            count = sum(1 for _ in frames_of(clips[0].images[0], FOR_FRAMES["fast"]))
        except FileError:  # It is reported when the clip is read.
            return
    if max(cuts) >= count:
        raise UsageError(NO_SUCH_FRAME.format(max(cuts), count - 1))


def steady_stills(groups: Sequence[Group], plan: Plan, workers: Workers, totals: RunTotals) -> None:
    """The frames that are written already still count as neighbors."""
    images, log = images_in(groups), SequenceLog()
    requests = [plan.requests.get(group, [None])[0] for group in groups]
    total = sum(request is not None for request in requests)
    rendered = steadied(((image, None) for image in images), requests, total, log, workers)
    totals.add(outcome for _, outcome in workers.tracked("Recoloring", rendered, total))
    totals.add_sequence(sorted(totals.outcomes.items()))
    totals.agreements += log.meter.agreements()
    totals.warnings += log.warnings(lambda number: f"frame {number} ({images[number].name.name})")


def steady_clip(request: RenderRequest, workers: Workers, totals: RunTotals) -> None:
    clip, log, settings = request.image, SequenceLog(), workers.settings
    frames = ((clip, frame) for frame in frames_of(clip, FOR_FRAMES[settings["effort"]]))
    total = FRAMES_A_TASK * workers.count  # The true count is only an estimate for some videos.
    rendered = steadied(frames, frame_requests(request), total, log, workers)
    outcome, of_frames = write_frames(request, rendered, workers)
    totals.add([outcome])
    if not of_frames:
        return
    totals.add_sequence(list(enumerate(of_frames)))
    totals.agreements += log.meter.agreements()
    warnings = list(log.warnings("frame {}".format))
    if (last_cut := max(settings["cut"], default=0)) >= len(of_frames):
        warnings.append(NO_SUCH_FRAME.format(last_cut, len(of_frames) - 1))
    totals.warnings += [f"{clip.name}: {warning}" for warning in warnings]


def steadied(
    frames: Iterable[tuple[InputItem, Picture | None]],
    requests: Iterable[RenderRequest | None],
    total: int,
    log: SequenceLog,
    workers: Workers,
) -> Iterator[RenderedFrame]:
    """Sample, fit and render a sequence as a stream. Frames with no request are only sampled."""
    settings = workers.settings
    ahead, behind = tee(workers.map(sample_in_sequence, ((*frame, settings) for frame in frames)))
    windows = windows_for(ahead, log.breaks, workers)
    tasks = (
        (request, replace(frame.sample, view=None), frame.pins, window)
        for frame, request, window in zip(behind, requests, windows, strict=False)
        if request
    )
    # Neighbors' windows hold nearly the same frames, which a batch sends only once.
    batches = workers.batches(tasks, total, FRAMES_A_TASK)
    results = workers.map(steady_batch, ((batch, settings) for batch in batches))
    for (how, outcome), cells in chain.from_iterable(results):
        if cells:
            log.meter.add(cells)
        yield how, replace(outcome, change=None)


def steady_batch(
    tasks: Sequence[tuple[RenderRequest, Sample, Picture | None, Window | None]], settings: Settings
) -> list[tuple[RenderedFrame, Steadied | None]]:
    return [steady_frame(*task, settings) for task in tasks]


def steady_frame(
    request: RenderRequest,
    sample: Sample,
    pins: Picture | None,
    window: Window | None,
    settings: Settings,
) -> tuple[RenderedFrame, Steadied | None]:
    correction = correction_for(request.image, sample, fit_frame(window, settings), settings)
    baked, outcome = render_frame(request, correction, sample, settings)
    if outcome.error or not (window and pins):
        return (baked, outcome), None
    baked = baked and replace(baked, hides_overshoot=True)
    frame, after = window.frame, window.frame.cells
    if how := correction.recoloring(sample.space):
        moves = moves_under(how, pins, request.image)
        after, outcome = moved_by(moves, frame.cells), measured_on(moves, outcome, frame.cells)
    return (baked, outcome), Steadied(frame.number, frame.since, frame.step, frame.cells, after)

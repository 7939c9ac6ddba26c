"""`deflicker`: give what each frame shows the colors that it has in the frames around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, repeat, tee
from typing import Unpack

from palette_bary.color.agreement import Jumps
from palette_bary.errors import FileError, failing_alone
from palette_bary.fitting.devices import Device
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.in_time import Frame, Window, fit_in_time, register, windows_over
from palette_bary.pipeline.checks import readable, require_good_headers
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.frame_by_frame import (
    clips_and_stills,
    finish_clip,
    frame_count_of,
    frames_of,
    order_for,
    sample_of_frame,
)
from palette_bary.pipeline.groups import Group, Image
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import FEWEST_FRAMES, DeflickerOptions, Inputs, Settings
from palette_bary.pipeline.plan import Plan, images_in, plan_files
from palette_bary.pipeline.recolor import orders_for
from palette_bary.pipeline.render import Order, Treatment, render
from palette_bary.pipeline.report import Tally, tally_of, together
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.settings import settings_from
from palette_bary.pipeline.views import FOR_FRAMES, read_view
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed

NEEDS = "deflicker needs at least {} usable images"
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
    return close("deflicker", plan, run_deflicker(plan, settings), settings, DeflickerOptions)


def run_deflicker(plan: Plan, settings: Settings) -> Tally:
    """Each clip is a sequence of its own, and all the single images make one."""
    clips, stills = clips_and_stills(plan, settings)
    if stills and (not clips or readable(stills)):
        require_good_headers(NEEDS, FEWEST_FRAMES, stills)
    if not plan.has_work:
        return Tally()
    frames = sum(map(frame_count_of, plan.images))
    with Workers(plan.images, settings, frames, with_torch=False) as workers:
        tallies = [steady_stills(stills, plan, workers)] if stills else []
        orders = [order for clip in clips for order in orders_for(clip, plan)]
        tallies += [steady_clip(order, workers) for order in orders]
    return replace(together(tallies), device=Device())


def steady_stills(groups: Sequence[Group], plan: Plan, workers: Workers) -> Tally:
    images, cuts = images_in(groups), list[int]()
    orders = [next(iter(orders_for(group, plan)), None) for group in groups]
    total = sum(order is not None for order in orders)
    workers.tell("Recoloring", 0, total)
    outcomes = corrected(zip(images, orders, strict=True), total, cuts, workers)
    tally = tally_of(workers.tracked("Recoloring", outcomes, total), Jumps)
    warnings = scene_changes([images[number].name.name for number in cuts])
    return replace(tally, warnings=warnings, timeline=tally.means)


def steady_clip(order: Order, workers: Workers) -> Tally:
    cuts: list[int] = []

    def outcomes() -> Iterator[Outcome]:
        small = frames_of(order.image, FOR_FRAMES[workers.settings["effort"]])
        frames = ((frame, order_for(frame, order)) for frame in small)
        yield from corrected(frames, FRAMES_A_TASK * workers.count, cuts, workers)

    tally = finish_clip(order, outcomes(), Jumps, workers)
    warnings = scene_changes([f"frame {number + 1}" for number in cuts])
    return replace(tally, warnings=[f"{order.image.name}: {own}" for own in warnings])


def scene_changes(places: Sequence[str]) -> list[str]:
    if not places:
        return []
    return [f"the scene changes at {listed(places, 5)}; each side is smoothed on its own"]


def corrected(
    frames: Iterable[tuple[Image, Order | None]], total: int, cuts: list[int], workers: Workers
) -> Iterator[Outcome]:
    """For the frames that have an order. The numbers of those after a cut are added to `cuts`."""
    ahead, behind = tee(frames)
    registered = noting_cuts(registered_frames((image for image, _ in ahead), workers), cuts)
    windows = for_every_frame(windows_over(registered, workers.settings["window"]))
    tasks = ((order, window) for (_, order), window in zip(behind, windows, strict=False) if order)
    # Neighbors' windows hold nearly the same frames, which a batch sends only once.
    batches = workers.batches(tasks, total, FRAMES_A_TASK)
    results = workers.map(correct_frames, ((batch, workers.settings) for batch in batches))
    return chain.from_iterable(results)


def registered_frames(images: Iterable[Image], workers: Workers) -> Iterator[Frame]:
    """Blank and unreadable frames are passed over here, and reported when they are recolored."""
    detail = FOR_FRAMES[workers.settings["effort"]]
    viewed = workers.map(read_view, ((image, detail, workers.settings) for image in images))
    usable = ((number, own.view) for number, own in enumerate(viewed) if own.view)
    neighbors = pairwise(chain([(-1, None)], usable))
    return workers.map(
        register, ((number, before, view) for (_, before), (number, view) in neighbors)
    )


def noting_cuts(frames: Iterable[Frame], cuts: list[int]) -> Iterator[Frame]:
    for count, frame in enumerate(frames):
        if count and frame.motion is None:
            cuts.append(frame.number)
        yield frame


def for_every_frame(windows: Iterable[Window]) -> Iterator[Window | None]:
    passed = 0
    for window in windows:
        yield from [None] * (window.number - passed)
        yield window
        passed = window.number + 1
    yield from repeat(None)


def correct_frames(
    tasks: Sequence[tuple[Order, Window | None]], settings: Settings
) -> list[Outcome]:
    return [correct_frame(*task, settings) for task in tasks]


def correct_frame(order: Order, window: Window | None, settings: Settings) -> Outcome:
    sample = sample_of_frame(order, settings)
    try:
        with failing_alone():
            fit = fit_in_time(window, settings["max_slope"]) if window and sample.palette else Fit()
    except FileError as error:
        fit = Fit(error=str(error))
    return render(order, Treatment(sample, fit, speaks_for=sample.palette), settings)

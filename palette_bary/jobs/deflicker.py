"""`deflicker`: give what each frame shows the colors that it has in the frames around it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Unpack

from palette_bary.color.agreement import Jumps
from palette_bary.fitting.devices import Device
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.in_time import Frame, Window, fit_in_time, register, windows_over
from palette_bary.pipeline.checks import require_good_headers
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import FEWEST_FRAMES, DeflickerOptions, Inputs, Settings
from palette_bary.pipeline.plan import Plan, plan_files
from palette_bary.pipeline.recolor import orders_for
from palette_bary.pipeline.render import Order, Treatment, render
from palette_bary.pipeline.report import Tally, tally_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.sample import sample_alone
from palette_bary.pipeline.settings import settings_from
from palette_bary.pipeline.views import FOR_FRAMES, read_view
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed

FRAMES_A_TASK = 8
MEASURED_COLORS = 1 << 14  # A frame's palette only serves the report.


def deflicker(inputs: Inputs, **options: Unpack[DeflickerOptions]) -> Report:
    """Remove flicker from a sequence, and keep its slow changes.

    Args:
        inputs: The frames in order: files, directories or glob patterns.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = settings_from(options, DeflickerOptions)
    plan = plan_files("deflicker", inputs, settings, depends_on="the sequence")
    return close("deflicker", plan, run_deflicker(plan, settings), settings, DeflickerOptions)


def run_deflicker(plan: Plan, settings: Settings) -> Tally:
    require_good_headers("deflicker needs at least {} usable images", FEWEST_FRAMES, plan.groups)
    if not plan.has_work:
        return Tally()
    cuts: list[int] = []
    with Workers(plan.images, settings, len(plan.groups), with_torch=False) as workers:
        workers.tell("Recoloring", 0, len(plan.pending))
        frames = noting_cuts(registered_frames(plan, workers), cuts)
        windows = for_every_frame(windows_over(frames, settings["window"]), len(plan.groups))
        tasks = (
            (group, order, window)
            for group, window in zip(plan.groups, windows, strict=True)
            for order in orders_for(group, plan)
        )
        # Neighbors' windows hold nearly the same frames, which a batch sends only once.
        batches = workers.batches(tasks, len(plan.pending), FRAMES_A_TASK)
        results = workers.map(correct_frames, ((batch, workers.settings) for batch in batches))
        outcomes = chain.from_iterable(results)
        tally = tally_of(workers.tracked("Recoloring", outcomes, len(plan.pending)), Jumps)
    names = listed([plan.groups[number].name.name for number in cuts], 5)
    warning = f"the scene changes at {names}; each side is smoothed on its own"
    return replace(tally, device=Device(), warnings=[warning] if cuts else [], is_sequence=True)


def registered_frames(plan: Plan, workers: Workers) -> Iterator[Frame]:
    """Blank and unreadable frames are passed over here, and reported when they are recolored."""
    detail = FOR_FRAMES[workers.settings["effort"]]
    viewed = workers.map(read_view, ((image, detail, workers.settings) for image in plan.images))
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


def for_every_frame(windows: Iterable[Window], count: int) -> Iterator[Window | None]:
    passed = 0
    for window in windows:
        yield from [None] * (window.number - passed)
        yield window
        passed = window.number + 1
    yield from [None] * (count - passed)


def correct_frames(
    tasks: Sequence[tuple[Group, Order, Window | None]], settings: Settings
) -> list[Outcome]:
    return [correct_frame(*task, settings) for task in tasks]


def correct_frame(group: Group, order: Order, window: Window | None, settings: Settings) -> Outcome:
    sample = sample_alone(group, settings, MEASURED_COLORS)
    fit = fit_in_time(window, settings["max_slope"]) if window and sample.palette else Fit()
    return render(order, Treatment(sample, fit, speaks_for=sample.palette), settings)

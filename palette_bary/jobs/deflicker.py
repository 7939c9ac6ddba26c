"""`deflicker`: give each frame the average palette of its neighbors in time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import Unpack

from palette_bary.color.agreement import Jumps
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.in_time import Correction, corrections, fit_in_time
from palette_bary.fitting.links import Link, fit_link
from palette_bary.pipeline.checks import require_good_headers
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import FEWEST_FRAMES, DeflickerOptions, Inputs, Settings
from palette_bary.pipeline.pixels import read_frame
from palette_bary.pipeline.plan import Plan, plan_files
from palette_bary.pipeline.recolor import orders_for
from palette_bary.pipeline.render import Order, Treatment, render
from palette_bary.pipeline.report import Tally, tally_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.sample import sample_alone
from palette_bary.pipeline.settings import settings_from
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed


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
    warnings: list[str] = []
    with Workers(plan.images, settings, fits=len(plan.groups)) as workers:
        workers.tell("Recoloring", 0, len(plan.pending))
        links = noting_cuts(links_between(plan, workers), plan, warnings)
        steadying = for_every_frame(corrections(links, settings["window"]), len(plan.groups))
        tasks = (
            (group, order, correction, workers.settings)
            for group, correction in zip(plan.groups, steadying, strict=True)
            for order in orders_for(group, plan)
        )
        outcomes = workers.map(correct_frame, tasks)
        tally = tally_of(workers.tracked("Recoloring", outcomes, len(plan.pending)), Jumps)
    return replace(tally, device=workers.device, warnings=warnings)


def links_between(plan: Plan, workers: Workers) -> Iterator[Link]:
    """From each usable frame to the next one."""
    frames = workers.map(read_frame, ((image, workers.settings) for image in plan.images))
    settings = workers.fit_settings()
    neighbors = pairwise(chain([None], filter(None, frames)))
    return workers.map(fit_link, ((before, frame, settings) for before, frame in neighbors))


def noting_cuts(links: Iterable[Link], plan: Plan, warnings: list[str]) -> Iterator[Link]:
    cuts = []
    for count, link in enumerate(links):
        if count and not link.shifts:
            cuts.append(plan.groups[link.number].name.name)
        warnings += [note for note in link.notes if note not in warnings]
        yield link
    if cuts:
        warnings.append(f"the scene changes at {listed(cuts, 5)}; each side is smoothed on its own")


def for_every_frame(known: Iterable[Correction], count: int) -> Iterator[Correction | None]:
    passed = 0
    for correction in known:
        yield from [None] * (correction.number - passed)
        yield correction
        passed = correction.number + 1
    yield from [None] * (count - passed)


def correct_frame(
    group: Group, order: Order, correction: Correction | None, settings: Settings
) -> Outcome:
    sample, fit = sample_alone(group, settings), Fit()
    if correction and sample.palette:
        fit = fit_in_time(correction, sample.palette, settings["max_slope"])
    return render(order, Treatment(sample, fit, speaks_for=sample.palette), settings)

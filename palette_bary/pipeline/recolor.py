"""Takes a job's groups through the stages that they still need, on the workers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, tee

from palette_bary.color.palette import Palette
from palette_bary.errors import FileError, failing_alone
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.settings import FitSettings
from palette_bary.fitting.to_target import PaletteAndTarget, fit_to_targets
from palette_bary.pipeline.center import Center
from palette_bary.pipeline.clips import with_clips_written
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.plan import Plan
from palette_bary.pipeline.render import Order, Treatment, render
from palette_bary.pipeline.sample import KEPT_BYTES, Sample, sample_groups
from palette_bary.pipeline.workers import Mapper, Workers, in_this_thread

Fitted = tuple[Sample, Fit]
Task = tuple[Order, Treatment]

IMAGES_A_MAP = 16  # A map that has to be pickled is sent, and baked, once for this many images.


def orders_for(group: Group, plan: Plan) -> list[Order]:
    """The group's LUT goes with its first image."""
    orders = [
        Order(image, plan.sinks.get(image.number), None, image.number in plan.shown)
        for image in filter(plan.needs, group.images)
    ]
    return [replace(orders[0], lut=plan.luts.get(group)), *orders[1:]] if orders else []


def tasks_for(group: Group, orders: Sequence[Order], sample: Sample, fit: Fit) -> list[Task]:
    if len(group.images) == 1:
        return [(orders[0], Treatment(sample, fit, speaks_for=sample.palette))]
    # In a folder, the first image that can be read speaks for it, and has its LUT.
    tasks, lut, palette = [], orders[0].lut, sample.palette
    for order in orders:
        number = order.image.number
        if error := sample.failures.get(number):
            tasks.append((order, Treatment(Sample(failures={number: error}))))
        else:
            own = Treatment(Sample(blankness=sample.blankness), fit, speaks_for=palette)
            tasks.append((replace(order, lut=lut), own))
            lut = palette = None
    return tasks


def render_all(
    tasks: Iterable[Task], total: int, plan: Plan, workers: Workers
) -> Iterator[Outcome]:
    most = 1 if workers.share_memory else IMAGES_A_MAP
    batches = ((batch, workers.settings) for batch in workers.batches(tasks, total, most))
    outcomes = chain.from_iterable(workers.map(render_batch, batches))
    return with_clips_written(outcomes, plan, workers)


def render_batch(tasks: Sequence[Task], settings: Settings) -> list[Outcome]:
    return [render(order, treatment, settings) for order, treatment in tasks]


def recolor_to(center: Center, plan: Plan, workers: Workers) -> Iterator[Outcome]:
    """Give each pending group the center's palette, or its partner's."""
    target, fitted = center.palette, center.fitted
    settings = replace(workers.fit_settings(), found=center.found)
    orders = {group: orders_for(group, plan) for group in plan.pending}
    known = [group for group in orders if group in fitted]
    folders = [group for group in orders if group not in fitted and len(group.images) > 1]
    lone = [group for group in orders if group not in fitted and len(group.images) == 1]

    def outcomes() -> Iterator[Outcome]:
        # A folder is fitted first, so that its images can be spread over all the workers.
        fits = chain(
            (fitted[group] for group in known), fit_folders(folders, target, workers, settings)
        )
        tasks = (
            task
            for group, own in zip([*known, *folders], fits, strict=True)
            for task in tasks_for(group, orders[group], *own)
        )
        yield from render_all(
            tasks, sum(len(orders[group]) for group in (*known, *folders)), plan, workers
        )
        # A lone image stays with one worker from start to end, so that it is decoded once.
        batches = workers.fit_batches(lone, len(lone))
        work = (
            ({own: orders[own] for own in batch}, target, workers.settings, settings)
            for batch in batches
        )
        results = chain.from_iterable(workers.map(recolor_alone, work))
        yield from with_clips_written(results, plan, workers)

    return workers.tracked("Recoloring", outcomes(), sum(map(len, orders.values())))


def sampled(
    groups: Sequence[Group], settings: Settings, run: Mapper, kept_bytes: float = 0
) -> Iterator[tuple[Sample, Sample | None]]:
    """Each group's sample, and its partner's if it has one."""
    samples = sample_groups(groups, settings, run, kept_bytes)
    partners = sample_groups([group.partner for group in groups if group.partner], settings, run)
    for group, sample in zip(groups, samples, strict=True):
        partner = next(partners) if group.partner else None
        yield (with_failures_of(partner, sample, group) if partner else sample), partner


def with_failures_of(partner: Sample, sample: Sample, group: Group) -> Sample:
    """An image fails along with its partner."""
    assert group.partner
    failures = {}
    for image in group.partner.images:
        if problem := partner.failures.get(image.number) or partner.blankness:
            failures[image.number] = f"its target {image.name}: {problem}"
    # Two blank images, such as the end of a fade, are a pair like any other.
    if sample.blankness:
        return sample
    return replace(sample, failures=failures | dict(sample.failures))


def fit_batch(
    samples: Sequence[tuple[Sample, Sample | None]],
    target: Palette | None,
    settings: Settings,
    fit_settings: FitSettings,
) -> list[Fit]:
    goals = [partner.palette if partner else target for _, partner in samples]
    pairs = {}
    for number, ((sample, _), goal) in enumerate(zip(samples, goals, strict=True)):
        if sample.palette and goal and settings["strength"]:
            pairs[number] = sample.palette, goal
    fits = dict(zip(pairs, fits_failing_alone(list(pairs.values()), fit_settings), strict=True))
    return [fits.get(number, Fit(goal=goal)) for number, goal in enumerate(goals)]


def fits_failing_alone(pairs: Sequence[PaletteAndTarget], settings: FitSettings) -> list[Fit]:
    """If a batch meets an unforeseen error, its images are fitted singly, to find whose it is."""
    try:
        with failing_alone():
            return fit_to_targets(pairs, settings)
    except FileError as error:
        if len(pairs) == 1:
            return [Fit(error=str(error))]
    return [fit for pair in pairs for fit in fits_failing_alone([pair], settings)]


def fit_folders(
    folders: Sequence[Group], target: Palette | None, workers: Workers, settings: FitSettings
) -> Iterator[Fitted]:
    samples, again = tee(sampled(folders, workers.settings, workers.map))
    batches = workers.fit_batches(again, len(folders))
    fits = workers.map(
        fit_batch, ((batch, target, workers.settings, settings) for batch in batches)
    )
    for (sample, _), fit in zip(samples, chain.from_iterable(fits), strict=True):
        yield sample, fit


def recolor_alone(
    orders: Mapping[Group, Sequence[Order]],
    target: Palette | None,
    settings: Settings,
    fit_settings: FitSettings,
) -> list[Outcome]:
    groups = list(orders)
    kept_bytes = KEPT_BYTES if len(groups) > 1 else float("inf")
    samples = list(sampled(groups, settings, in_this_thread, kept_bytes))
    fits = fit_batch(samples, target, settings, fit_settings)
    tasks = [
        task
        for group, (sample, _), fit in zip(groups, samples, fits, strict=True)
        for task in tasks_for(group, orders[group], sample, fit)
    ]
    return render_batch(tasks, settings)

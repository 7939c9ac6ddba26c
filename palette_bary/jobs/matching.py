"""`match`: give every image an existing palette."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Unpack

from palette_bary.color.agreement import Spread, signature
from palette_bary.color.arrays import Colors
from palette_bary.errors import DivergenceError, UsageError
from palette_bary.files.finding import find
from palette_bary.jobs import fitting, voting
from palette_bary.jobs.finishing import Outcome, finish, lut_for, plain_outcome
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.options import Inputs, Options, PathLike, RecolorOptions, as_list
from palette_bary.jobs.palette_file import save_palette as save
from palette_bary.jobs.results import Report
from palette_bary.jobs.sampling import take_sample
from palette_bary.jobs.workers import Workers


def match(
    inputs: Inputs,
    to: Inputs,
    *,
    save_palette: PathLike | None = None,
    **options: Unpack[RecolorOptions],
) -> Report:
    """Give each image the palette of `to`. An image's result doesn't depend on the other inputs.

    Args:
        inputs: Files, directories or glob patterns.
        to: A saved palette, a photo, a directory, or several of them to match their average.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = Options(save_palette=save_palette, **options)
    references = [
        image.path for image in find(as_list(to), settings.recursive, Path(settings.output)).images
    ]
    job = Job.on_files("match", inputs, settings, other_inputs=references)
    job.settings["to"] = [str(path) for path in as_list(to)]
    return run_match(job, [Item(path, Path.cwd()) for path in references])


def run_match(job: Job, references: list[Item]) -> Report:
    if job.has_work:
        pending = [item for item in job.items if not item.is_done]
        with job.workers(fits=len(pending)) as workers:
            job.center = target_of(job, workers, references)
            job.before, job.after = Spread(signature(job.center)), Spread(signature(job.center))
            save_center(job)
            match_all(job, workers, pending)
    return job.report()


def target_of(job: Job, workers: Workers, references: list[Item]) -> Colors:
    if len(references) > voting.JOINT_LIMIT:
        center = voting.vote_in_rounds(job, workers, references)
    else:
        samples = voting.read_samples(job, workers, references, keep_pictures=False)
        for item, sample in zip(references, samples, strict=True):
            if sample.failed:
                raise UsageError(f"the target {item.path}: {sample.problem}")
        center = voting.fit_jointly(job, references, samples).center
    if center is None:
        raise UsageError("the target has no palette: it is blank, all one color, or can't be read")
    return center


def save_center(job: Job) -> None:
    if job.options.save_palette and job.wants(job.options.save_palette):
        if job.center is None:
            raise UsageError("there is no palette to save: every image is blank or all one color")
        save(job.center, Path(job.options.save_palette))


def match_all(job: Job, workers: Workers, items: Sequence[Item]) -> None:
    batches = voting.in_batches(items, job.choose_device(), workers)
    outcomes = workers.map(match_batch, ((batch, job.center, job.options) for batch in batches))
    job.collect(items, chain.from_iterable(outcomes))


def match_batch(items: list[Item], target: Colors | None, options: Options) -> list[Outcome]:
    room = float("inf") if len(items) == 1 else voting.KEPT_BYTES / len(items)
    samples = {item: take_sample(item, options, room) for item in items}
    palettes = {
        item: sample.colors for item, sample in samples.items() if sample.colors is not None
    }
    maps = {}
    if target is not None and options.strength:
        try:
            fitted = fitting.fit_matches(
                [*palettes.values()], target, fitting.matching_solver(options)
            )
        except DivergenceError as error:
            return [plain_outcome(item, "failed", str(error)) for item in items]
        maps = dict(zip(palettes, fitted, strict=True))
    outcomes = []
    for item, sample in samples.items():
        own = maps.get(item)
        outcome = finish(
            item, sample, lut_for(own.over_all_colors() if own else None, sample, options), options
        )
        outcomes.append(replace(outcome, converged=own.converged if own else None))
    return outcomes

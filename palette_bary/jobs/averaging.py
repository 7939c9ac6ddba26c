"""`average`: give every image the set's average palette."""

from collections.abc import Iterator, Sequence
from typing import Unpack

from palette_bary.errors import FileError, UsageError
from palette_bary.jobs import voting
from palette_bary.jobs.finishing import finish, lut_for
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.matching import match_all, save_center
from palette_bary.jobs.options import Inputs, Options, PathLike, RecolorOptions
from palette_bary.jobs.results import Report
from palette_bary.jobs.workers import Workers

NO_VOTERS = "no image with a weight above 0 has a palette"


def average(
    inputs: Inputs,
    *,
    weights: Sequence[float] | None = None,
    save_palette: PathLike | None = None,
    **options: Unpack[RecolorOptions],
) -> Report:
    """Give each image the Wasserstein-2 barycenter of all the images' palettes.

    Args:
        inputs: Files, directories or glob patterns.
        weights: One per input. A directory's weight is shared by its images, and an input with
            weight 0 is recolored without voting.
        save_palette: A PNG file to save the palette in, for `match`.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
        DivergenceError: If the fit broke down. Nothing was written.
    """
    job = Job.on_files("average", inputs, Options(save_palette=save_palette, **options), weights)
    job.settings["weights"] = None if weights is None else list(map(float, weights))
    return run_average(job)


def run_average(job: Job) -> Report:
    job.require_images(2)
    if job.has_work:
        voters = [item for item in job.items if item.weight]
        is_small = len(voters) <= voting.JOINT_LIMIT
        matched = [
            item for item in job.items if not item.is_done and not (is_small and item.weight)
        ]
        with job.workers(fits=len(matched) if is_small else len(voters)) as workers:
            if is_small:
                average_jointly(job, workers, voters)
            else:
                job.center = voting.vote_in_rounds(job, workers, voters)
                if job.center is None:
                    raise UsageError(NO_VOTERS)
                save_center(job)
            if matched:
                match_all(job, workers, matched)
    return job.report()


def header_problems(items: list[Item]) -> Iterator[str]:
    for item in items:
        try:
            item.pixel_count()
        except FileError as error:
            yield f"{item.path}: {error}"


def average_jointly(job: Job, workers: Workers, voters: list[Item]) -> None:
    # Headers first, so that a hopeless run doesn't wait for torch to load.
    job.require_images(2, [*header_problems(voters)])
    samples = voting.read_samples(job, workers, voters, keep_pictures=True)
    pairs = list(zip(voters, samples, strict=True))
    problems = [f"{item.path}: {sample.problem}" for item, sample in pairs if sample.failed]
    job.require_images(2, problems)
    maps, job.center = voting.fit_jointly(job, voters, samples)
    if job.center is None and len(voters) < len(job.items):
        raise UsageError("; ".join([NO_VOTERS, *problems]))
    job.verdicts |= {own.converged for own in maps}
    save_center(job)
    tasks = (
        (
            item,
            sample,
            lut_for(None if item.is_done else own.over_all_colors(), sample, job.options),
            job.options,
        )
        for (item, sample), own in zip(pairs, maps, strict=True)
    )
    job.collect(voters, workers.map(finish, tasks))

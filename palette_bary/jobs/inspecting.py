"""`inspect`: show palettes and how far apart they are. Never loads torch."""

from dataclasses import replace
from typing import Unpack

import numpy as np

from palette_bary.jobs.finishing import Outcome, finish
from palette_bary.jobs.items import Item
from palette_bary.jobs.job import Job
from palette_bary.jobs.options import Inputs, InspectOptions, Options
from palette_bary.jobs.results import Report
from palette_bary.jobs.sampling import take_sample

# An outlier is this many times the typical distance from the set, and visibly far.
OUTLIER_RATIO, OUTLIER_LEVELS = 2.5, 5.0


def inspect(inputs: Inputs, **options: Unpack[InspectOptions]) -> Report:
    """Measure each image's palette, and its distance from the set's median palette.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    job = Job.on_files("inspect", inputs, Options(no_images=True, **options))
    signatures = {}
    with job.workers() as workers:
        outcomes = workers.map(examine, ((item, job.options) for item in job.items))
        for item, outcome in zip(
            job.items, job.tracked("Reading", outcomes, len(job.items)), strict=True
        ):
            job.record(item, outcome)
            if outcome.change:
                signatures[item] = outcome.change.before
    if signatures:
        table = np.stack([*signatures.values()])
        distances = np.linalg.norm(table - np.median(table, 0), axis=1)
        limit = max(OUTLIER_RATIO * np.median(distances), OUTLIER_LEVELS)
        for item, distance in zip(signatures, distances.tolist(), strict=True):
            job.results[item] = replace(
                job.results[item], distance=round(distance, 2), outlier=bool(distance > limit)
            )
    return job.report()


def examine(item: Item, options: Options) -> Outcome:
    outcome = finish(item, take_sample(item, options), None, options)
    result = replace(outcome.result, moved=None, new_swatches=())
    return replace(
        outcome, result=result, row=outcome.row and outcome.row._replace(after=None, new=None)
    )

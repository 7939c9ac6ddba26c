"""`inspect`: show palettes and how far apart they are. Never loads torch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from palette_bary.color.agreement import Spread
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.groups import Group
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import Inputs, InspectOptions, Settings
from palette_bary.pipeline.plan import plan_files
from palette_bary.pipeline.recolor import orders_for
from palette_bary.pipeline.render import Order, Treatment, render
from palette_bary.pipeline.report import tally_of
from palette_bary.pipeline.results import FileResult, Report
from palette_bary.pipeline.sample import sample_alone
from palette_bary.pipeline.settings import settings_from
from palette_bary.pipeline.workers import Workers

# An outlier is this many times the typical distance from the set, and visibly far.
OUTLIER_RATIO, OUTLIER_LEVELS = 2.5, 5.0


def inspect(inputs: Inputs, **options: Unpack[InspectOptions]) -> Report:
    """Measure each image's palette, and its distance from the set's median palette.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = settings_from(options, InspectOptions)
    settings["no_images"] = True
    plan = plan_files("inspect", inputs, settings)
    with Workers(plan.images, settings) as workers:
        tasks = ((group, *orders_for(group, plan), workers.settings) for group in plan.groups)
        outcomes = list(workers.tracked("Reading", workers.map(examine, tasks), len(plan.groups)))
    report = close("inspect", plan, tally_of(outcomes, Spread), settings, InspectOptions)
    files = [replace(file, moved=None, new_swatches=()) for file in report.files]
    agreement = report.agreement and replace(report.agreement, after=None)
    return replace(report, files=with_distances(files, outcomes), agreement=agreement)


def examine(group: Group, order: Order, settings: Settings) -> Outcome:
    sample = sample_alone(group, settings)
    outcome = render(order, Treatment(sample, speaks_for=sample.palette), settings)
    return replace(outcome, row=outcome.row and outcome.row._replace(after=None, new=None))


def with_distances(files: list[FileResult], outcomes: Sequence[Outcome]) -> tuple[FileResult, ...]:
    changes = {outcome.number: outcome.change for outcome in outcomes if outcome.change}
    if changes:
        table = np.stack([change.before for change in changes.values()])
        distances = np.linalg.norm(table - np.median(table, 0), axis=1)
        limit = max(OUTLIER_RATIO * float(np.median(distances)), OUTLIER_LEVELS)
        for number, own in zip(changes, distances.tolist(), strict=True):
            files[number] = replace(files[number], distance=round(own, 2), outlier=own > limit)
    return tuple(files)

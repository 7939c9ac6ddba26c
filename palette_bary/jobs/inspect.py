"""`inspect`: show palettes and how far apart they are. Never loads torch."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from palette_bary.color.agreement import Spread
from palette_bary.fitting.fit import Fit
from palette_bary.pipeline.fit.correction import correction_for
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import Inputs, InspectOptions, Settings
from palette_bary.pipeline.plan.groups import Group
from palette_bary.pipeline.plan.planning import RenderRequest, plan_files
from palette_bary.pipeline.render.images import render
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import FileResult, Report
from palette_bary.pipeline.report.totals import AgreementMeter, RunTotals
from palette_bary.pipeline.sample.palettes import sample_groups
from palette_bary.pipeline.workers.pool import Workers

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
    with Workers(plan.sources, settings) as workers:
        tasks = ((group, *requests, workers.settings) for group, requests in plan.requests.items())
        outcomes = list(workers.tracked("Reading", workers.map(examine, tasks), len(plan.groups)))
    totals = RunTotals()
    totals.add(outcomes, AgreementMeter(Spread))
    report = finish_job("inspect", plan, totals, settings, InspectOptions)
    files = [replace(file, moved=None, new_swatches=()) for file in report.files]
    agreement = report.agreement and replace(report.agreement, after=None)
    return replace(report, files=with_distances(files, outcomes), agreement=agreement)


def examine(group: Group, request: RenderRequest, settings: Settings) -> Outcome:
    (sample,) = sample_groups([group], settings, kept_bytes=math.inf)
    correction = correction_for(request.image, sample, Fit(), settings)
    outcome = render(request, correction, sample, settings)
    return replace(outcome, row=outcome.row and outcome.row._replace(after=None, new=None))


def with_distances(files: list[FileResult], outcomes: Sequence[Outcome]) -> tuple[FileResult, ...]:
    changes = {outcome.number: outcome.change for outcome in outcomes if outcome.change}
    if changes:
        table = np.stack([change.before for change in changes.values()])
        distances = np.linalg.norm(table - np.median(table, 0), axis=1)
        limit = max(OUTLIER_RATIO * float(np.median(distances)), OUTLIER_LEVELS)
        for number, far in zip(changes, distances.tolist(), strict=True):
            files[number] = replace(files[number], distance=round(far, 2), outlier=far > limit)
    return tuple(files)

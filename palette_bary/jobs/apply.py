"""`apply`: run images through a saved LUT. Never loads torch."""

from typing import Unpack

from palette_bary.errors import FileError, UsageError
from palette_bary.files.luts.reading import read_lut
from palette_bary.files.paths import PathLike, user_path
from palette_bary.fitting.fit import Fit
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import ApplyOptions, Inputs
from palette_bary.pipeline.plan.planning import plan_files
from palette_bary.pipeline.render.batches import render_all, tasks_for
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.totals import RunTotals
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.workers.pool import Workers


def apply(lut: PathLike, inputs: Inputs, **options: Unpack[ApplyOptions]) -> Report:
    """Run images through a .cube file or a LUT image, applied to the values that each file stores.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = settings_from(options, ApplyOptions)
    plan = plan_files("apply", inputs, settings, lut=user_path(lut))
    try:
        fit = Fit(read_lut(user_path(lut)))
    except FileError as error:
        raise UsageError(f"the LUT {lut}: {error}") from error
    totals = RunTotals()
    if plan.has_work:
        tasks = (
            task
            for group, requests in plan.requests.items()
            for task in tasks_for(group, requests, Sample(), fit, settings)
        )
        with Workers(plan.sources, settings) as workers:
            outcomes = render_all(tasks, plan.request_count, workers)
            totals.add(workers.tracked("Recoloring", outcomes, plan.request_count))
    return finish_job("apply", plan, totals, settings, ApplyOptions, lut=str(lut))

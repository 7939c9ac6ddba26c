"""`average`: give every image the set's average palette."""

from typing import Unpack

from palette_bary.color.agreement import Spread
from palette_bary.pipeline.fit.shared_palette import find_average, separate_fits
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import AverageOptions, Inputs, Settings
from palette_bary.pipeline.plan.checks import needs_for_average, require_good_headers
from palette_bary.pipeline.plan.planning import Plan, plan_files
from palette_bary.pipeline.render.palette_file import save_palette
from palette_bary.pipeline.render.to_palette import render_to
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.totals import AgreementMeter, RunTotals
from palette_bary.pipeline.workers.pool import Workers


def average(inputs: Inputs, **options: Unpack[AverageOptions]) -> Report:
    """Give the images one look, or with `natural=False` the barycenter of their palettes.

    Args:
        inputs: Files, directories or glob patterns.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
        DivergenceError: If the fit broke down. Nothing was written.
    """
    settings = settings_from(options, AverageOptions)
    plan = plan_files("average", inputs, settings, depends_on="the set")
    return finish_job("average", plan, run_average(plan, settings), settings, AverageOptions)


def run_average(plan: Plan, settings: Settings) -> RunTotals:
    require_good_headers(needs_for_average(settings), 2, plan.groups)
    if not plan.has_work:
        return RunTotals()
    with Workers(plan.sources, settings, separate_fits(plan, is_average=True)) as workers:
        shared = find_average(plan.groups, workers, keep_pictures=True)
        save_palette(shared.palette, plan)
        outcomes = render_to(shared, plan, workers)
        totals = RunTotals(workers.device, shared.palette, [*shared.warnings])
        totals.add(
            workers.tracked("Recoloring", outcomes, plan.request_count), AgreementMeter(Spread)
        )
    return totals

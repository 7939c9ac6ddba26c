"""`match`: give every image an existing palette."""

from typing import Unpack

from palette_bary.color.agreement import Distance
from palette_bary.pipeline.fit.shared_palette import find_target, separate_fits
from palette_bary.pipeline.options.checking import as_list, settings_from
from palette_bary.pipeline.options.declarations import Inputs, MatchOptions, Settings
from palette_bary.pipeline.plan.planning import Plan, plan_files
from palette_bary.pipeline.render.palette_file import save_palette
from palette_bary.pipeline.render.to_palette import render_to
from palette_bary.pipeline.report.finish_job import finish_job
from palette_bary.pipeline.report.results import Report
from palette_bary.pipeline.report.totals import AgreementMeter, RunTotals
from palette_bary.pipeline.workers.pool import Workers


def match(inputs: Inputs, to: Inputs, **options: Unpack[MatchOptions]) -> Report:
    """Give each image the palette of `to`. An image's result doesn't depend on the other inputs.

    The one exception is that 16-bit files which declare no depth share one full scale.

    Args:
        inputs: Files, directories or glob patterns.
        to: A saved palette, a photo, a directory, or several of them to match their average.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = settings_from(options, MatchOptions)
    plan = plan_files("match", inputs, settings, to=to)
    totals, targets = run_match(plan, settings), [*map(str, as_list(to))]
    return finish_job("match", plan, totals, settings, MatchOptions, to=targets)


def run_match(plan: Plan, settings: Settings) -> RunTotals:
    if not plan.has_work:
        return RunTotals()
    with Workers(plan.sources, settings, separate_fits(plan, is_average=False)) as workers:
        shared = find_target(plan.references, workers)
        save_palette(shared.palette, plan)
        outcomes = workers.tracked(
            "Recoloring", render_to(shared, plan, workers), plan.request_count
        )
        totals = RunTotals(workers.fit_settings().device, shared.palette, [*shared.warnings])
        totals.add(outcomes, AgreementMeter(Distance))
    return totals

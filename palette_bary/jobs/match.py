"""`match`: give every image an existing palette."""

from dataclasses import replace
from typing import Unpack

from palette_bary.color.agreement import Distance
from palette_bary.pipeline.center import Center, find_target, separate_fits
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.options import Inputs, MatchOptions, Settings
from palette_bary.pipeline.palette_file import save_palette
from palette_bary.pipeline.plan import Plan, images_in, plan_files
from palette_bary.pipeline.recolor import recolor_to
from palette_bary.pipeline.report import Tally, advice, tally_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.settings import as_list, settings_from
from palette_bary.pipeline.workers import Workers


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
    report = close("match", plan, run_match(plan, settings), settings, MatchOptions)
    return replace(report, settings=report.settings | {"to": [str(path) for path in as_list(to)]})


def run_match(plan: Plan, settings: Settings) -> Tally:
    if not plan.has_work:
        return Tally()
    fits = len(plan.pending) + separate_fits(plan.references)
    with Workers([*plan.images, *images_in(plan.references)], settings, fits) as workers:
        target = find_target(plan.references, workers) if plan.references else Center(None)
        save_palette(target.palette, plan)
        tally = tally_of(recolor_to(target, plan, workers), Distance)
    warnings = [*target.warnings, *advice(plan, tally, settings)]
    return replace(tally, device=workers.device, palette=target.palette, warnings=warnings)

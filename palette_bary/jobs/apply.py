"""`apply`: run images through a saved LUT. Never loads torch."""

from dataclasses import replace
from typing import Unpack

from palette_bary.errors import FileError, UsageError
from palette_bary.files.luts.reading import read_lut
from palette_bary.files.paths import PathLike, user_path
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.options import ApplyOptions, Inputs
from palette_bary.pipeline.plan import plan_files
from palette_bary.pipeline.recolor import orders_for, render_all
from palette_bary.pipeline.render import Treatment
from palette_bary.pipeline.report import Tally, tally_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.settings import settings_from
from palette_bary.pipeline.workers import Workers


def apply(lut: PathLike, inputs: Inputs, **options: Unpack[ApplyOptions]) -> Report:
    """Run images through a .cube file or a LUT image, applied to the values that each file stores.

    Raises:
        UsageError: If nothing could be done. Files that fail alone are in the report.
    """
    settings = settings_from(options, ApplyOptions)
    plan = plan_files("apply", inputs, settings, lut=user_path(lut))
    try:
        treatment = Treatment(lut=read_lut(user_path(lut)))
    except FileError as error:
        raise UsageError(f"the LUT {lut}: {error}") from error
    tally = Tally()
    if plan.has_work:
        tasks = [(order, treatment) for group in plan.pending for order in orders_for(group, plan)]
        with Workers(plan.images, settings) as workers:
            outcomes = render_all(tasks, len(tasks), plan, workers)
            tally = tally_of(workers.tracked("Recoloring", outcomes, len(tasks)), None)
    report = close("apply", plan, tally, settings, ApplyOptions)
    return replace(report, settings=report.settings | {"lut": str(lut)})

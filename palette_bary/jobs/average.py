"""`average`: give every image the set's average palette."""

from dataclasses import replace
from typing import Unpack

from palette_bary.color.agreement import Spread
from palette_bary.errors import UsageError
from palette_bary.pipeline.center import find_center, separate_fits
from palette_bary.pipeline.checks import require_enough, require_good_headers
from palette_bary.pipeline.closing import close
from palette_bary.pipeline.options import AverageOptions, Inputs, Settings
from palette_bary.pipeline.palette_file import save_palette
from palette_bary.pipeline.plan import Plan, plan_files
from palette_bary.pipeline.recolor import recolor_to
from palette_bary.pipeline.report import Tally, advice, tally_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.settings import settings_from
from palette_bary.pipeline.workers import Workers
from palette_bary.wording import listed

NEEDS_IMAGES = "average needs at least {} usable images"
NEEDS_FOLDERS = "average --by-folder needs at least {} folders of usable images"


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
    return close("average", plan, run_average(plan, settings), settings, AverageOptions)


def run_average(plan: Plan, settings: Settings) -> Tally:
    needs = NEEDS_FOLDERS if settings["by_folder"] else NEEDS_IMAGES
    require_good_headers(needs, 2, plan.groups)
    if not plan.has_work:
        return Tally()
    voters = [group for group in plan.groups if group.weight]
    followers = len(plan.groups) - len(voters)
    with Workers(plan.images, settings, separate_fits(voters) + followers) as workers:
        center = find_center(voters, workers, keep_pictures=True)
        require_enough(needs, 2, center.usable + followers, center.failures)
        if followers and not center.palette:
            causes = listed([*center.failures, *center.blanks], separator="; ")
            raise UsageError(f"no image with a weight above 0 has a palette; {causes}")
        save_palette(center.palette, plan)
        outcomes = recolor_to(center, plan, workers)
        tally = tally_of(outcomes, Spread)
    warnings = [*center.warnings, *advice(plan, tally, settings)]
    return replace(tally, device=workers.device, palette=center.palette, warnings=warnings)

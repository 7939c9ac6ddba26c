"""The end of every job on files: write the preview, tidy up, and report."""

from contextlib import suppress

from palette_bary.pipeline import preview
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.plan import Plan
from palette_bary.pipeline.report import Tally, report_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.settings import as_reported


def close(command: str, plan: Plan, tally: Tally, settings: Settings, option_set: type) -> Report:
    rows = [outcome.row for _, outcome in sorted(tally.outcomes.items()) if outcome.row]
    if plan.preview and rows:
        center = tally.palette.scaled() if tally.palette else None
        plan.preview.write(preview.sheet(rows, center, len(plan.images)))
    # A run that was writing one of these when ours began has long since renamed it.
    for partial in () if plan.dry_run else plan.leftovers:
        with suppress(OSError):
            partial.unlink()
    return report_of(command, plan, tally, as_reported(settings, option_set))

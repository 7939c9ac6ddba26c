"""The end of every job on files: write the preview, tidy up, and report."""

from contextlib import suppress

import numpy as np

from palette_bary.color.arrays import Pixels
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Picture
from palette_bary.pipeline import preview
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.plan import Plan
from palette_bary.pipeline.report import Tally, report_of
from palette_bary.pipeline.results import Report
from palette_bary.pipeline.settings import as_reported


def close(command: str, plan: Plan, tally: Tally, settings: Settings, option_set: type) -> Report:
    if plan.preview and (page := preview_of(plan, tally)) is not None:
        plan.preview.write(encode(Picture("png", [page])))
    # A run that was writing one of these when ours began has long since renamed it.
    for partial in () if plan.dry_run else plan.leftovers:
        with suppress(OSError):
            partial.unlink()
    return report_of(command, plan, tally, as_reported(settings, option_set))


def preview_of(plan: Plan, tally: Tally) -> Pixels | None:
    outcomes = [outcome for _, outcome in sorted(tally.outcomes.items())]
    if not (rows := [outcome.row for outcome in outcomes if outcome.row]):
        return None
    sheet = preview.sheet(rows, tally.palette.colors if tally.palette else None, len(plan.images))
    if len(means := tally.timeline) < 2:
        return np.asarray(sheet)
    from palette_bary.pipeline.timeline import timeline  # Pillow's fonts are slow to load.

    plots = timeline(list(means), np.array(list(means.values())), sheet.width)
    return np.vstack([np.asarray(plots), np.asarray(sheet)])

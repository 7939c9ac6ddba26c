"""The end of every job on files: write the preview, tidy up, and report."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple

import numpy as np

from palette_bary.color.agreement import Agreement
from palette_bary.color.arrays import Pixels
from palette_bary.color.palette import swatches
from palette_bary.files.images.encoding import encode
from palette_bary.files.images.picture import Picture
from palette_bary.pipeline.options.checking import as_reported
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.groups import InputItem
from palette_bary.pipeline.plan.planning import Plan
from palette_bary.pipeline.render.outcome import Outcome
from palette_bary.pipeline.report import preview
from palette_bary.pipeline.report.results import FileResult, Report
from palette_bary.pipeline.report.totals import RunTotals
from palette_bary.wording import listed

VISIBLE_GAP = 6.0  # A palette that ends more levels from its target has visibly not met it.


def finish_job(
    command: str,
    plan: Plan,
    totals: RunTotals,
    settings: Settings,
    option_set: type,
    **given: object,
) -> Report:
    """`given` are the job's arguments that are reported beside its options."""
    if plan.preview and (page := preview_of(plan, totals)) is not None:
        plan.preview.write(encode(Picture("png", [page])))
    # A run that was writing one of these when ours began has long since renamed it.
    for partial in () if plan.dry_run else plan.leftovers:
        with suppress(OSError):
            partial.unlink()
    verdicts = {outcome.converged for outcome in totals.outcomes.values()} - {None}
    device_notes = totals.device.notes if totals.device else ()
    on_palettes = () if settings["natural"] else advice(plan, totals, settings)
    # What is left of a set says little about how well the whole of it agrees.
    figures = [] if plan.skipped else [astuple(agreement) for agreement in totals.agreements]
    return Report(
        command,
        as_reported(settings, option_set) | given,
        tuple(file_results(plan, totals)),
        device=totals.device.name if totals.device else None,
        agreement=Agreement(*np.mean(figures, 0).round(2).tolist()) if figures else None,
        converged=all(verdicts) if verdicts else None,
        palette=swatches(totals.palette.colors) if totals.palette else (),
        warnings=(*plan.warnings, *device_notes, *totals.warnings, *on_palettes),
        non_images=plan.non_images,
        full_scales=plan.full_scales,
    )


def preview_of(plan: Plan, totals: RunTotals) -> Pixels | None:
    outcomes = [outcome for _, outcome in sorted(totals.outcomes.items())]
    if not (rows := [outcome.row for outcome in outcomes if outcome.row]):
        return None
    compared = [totals.compared.get(outcome.number) for outcome in outcomes if outcome.row]
    shared = totals.palette.colors if totals.palette else None
    sheet = preview.sheet(rows, shared, len(plan.images), compared)
    if len(means := totals.timeline) < 2:
        return np.asarray(sheet)
    from palette_bary.pipeline.report.timeline import timeline  # Pillow's fonts are slow to load.

    plots = timeline(list(means), np.array(list(means.values())), sheet.width)
    return np.vstack([np.asarray(plots), np.asarray(sheet)])


def advice(plan: Plan, totals: RunTotals, settings: Settings) -> Iterator[str]:
    """Only equal palettes can go wrong in these ways."""
    far, tinted = [], []
    for group in plan.groups:
        for image in group.images:
            outcome = totals.outcomes.get(image.number, Outcome(image.number))
            if outcome.gap > VISIBLE_GAP:
                far.append((outcome.gap, group.name))
            if outcome.tints_white:
                tinted.append(image.name)
    if far and settings["strength"] == 1 and not settings["only"]:
        names = listed([name for _, name in sorted(far, reverse=True)])
        yield (
            f"{names}: the palettes can't fully meet, by up to {max(far)[0]:.0f} levels, "
            "for lack of colors or contrast; --natural doesn't force them to"
        )
    if tinted:
        yield f"{listed(tinted)}: a large white area is tinted; --keep white leaves it alone"


def file_results(plan: Plan, totals: RunTotals) -> Iterator[FileResult]:
    paths = {
        (destination.kind, image.number): destination.path
        for destination in plan.destinations
        if destination.group
        for image in destination.images
    }

    def result_for(image: InputItem) -> FileResult:
        output, lut = paths.get(("image", image.number)), paths.get(("LUT", image.number))
        outcome = totals.outcomes.get(image.number)
        if image.number in plan.skipped:
            return FileResult(image.name, "skipped", output, lut)
        if error := image.problem or (outcome and outcome.error):
            return FileResult(image.name, "failed", error=error)
        if not outcome:
            return FileResult(image.name, "planned", output, lut)
        return FileResult(
            image.name,
            "written" if output or lut else "measured",
            output,
            lut,
            outcome.moved,
            outcome.notes,
            swatches=outcome.swatches,
            new_swatches=outcome.new_swatches,
            found=outcome.found,
        )

    return map(result_for, plan.images)

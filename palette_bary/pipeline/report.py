"""The report stage: from the images' outcomes to what the user is told. It touches no file."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any

import numpy as np

from palette_bary.color.agreement import Measure
from palette_bary.color.arrays import Colors
from palette_bary.color.palette import Palette, swatches
from palette_bary.fitting.devices import Device
from palette_bary.pipeline.groups import Image
from palette_bary.pipeline.measure import Outcome
from palette_bary.pipeline.options import Settings
from palette_bary.pipeline.plan import Plan
from palette_bary.pipeline.results import Agreement, FileResult, Report
from palette_bary.wording import listed

VISIBLE_GAP = 6.0  # A palette that ends more levels from its goal has visibly not met it.


@dataclass(frozen=True)
class Tally:
    """What a job's work came to. `outcomes` goes by image number."""

    outcomes: Mapping[int, Outcome] = field(default_factory=dict)
    agreement: Agreement | None = None
    device: Device | None = None
    palette: Palette | None = None
    warnings: Sequence[str] = ()
    timeline: Mapping[int, Colors] = field(default_factory=dict)

    @property
    def means(self) -> dict[int, Colors]:
        """Each image's mean color, before and after. For a sequence, that is its `timeline`."""
        outcomes = sorted(self.outcomes.items())
        return {number: own.means for number, own in outcomes if own.means is not None}


class Tallier:
    """The palettes are added up as they come, and not kept."""

    def __init__(self, measure: Callable[[], Measure] | None) -> None:
        self.outcomes: dict[int, Outcome] = {}
        self.sides = (measure(), measure()) if measure else None
        self.has_changes = False

    def add(self, outcome: Outcome) -> None:
        self.outcomes[outcome.number] = replace(outcome, change=None)
        if self.sides and (change := outcome.change):
            self.sides[0].add(change.before, change.goal)
            self.sides[1].add(change.after, change.goal)
            self.has_changes = True

    def result(self) -> Tally:
        if not (self.sides and self.has_changes):
            return Tally(self.outcomes)
        figures = (round(side.levels(), 2) for side in self.sides)
        return Tally(self.outcomes, Agreement(*figures))


def tally_of(outcomes: Iterable[Outcome], measure: Callable[[], Measure] | None) -> Tally:
    tallier = Tallier(measure)
    for outcome in outcomes:
        tallier.add(outcome)
    return tallier.result()


def together(tallies: Sequence[Tally]) -> Tally:
    """Of parts of a job that don't affect each other. The timeline is the first one's."""
    figures = [astuple(tally.agreement) for tally in tallies if tally.agreement]
    return Tally(
        {number: own for tally in tallies for number, own in tally.outcomes.items()},
        Agreement(*np.mean(figures, 0).round(2).tolist()) if figures else None,
        warnings=[warning for tally in tallies for warning in tally.warnings],
        timeline=next((tally.timeline for tally in tallies if tally.timeline), {}),
    )


def advice(plan: Plan, tally: Tally, settings: Settings) -> Iterator[str]:
    """On a job that gave its images one palette. Only equal palettes can go wrong in these ways."""
    if settings["natural"]:
        return
    far, tinted = [], []
    for group in plan.groups:
        for image in group.images:
            outcome = tally.outcomes.get(image.number, Outcome(image.number))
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


def report_of(command: str, plan: Plan, tally: Tally, settings: dict[str, Any]) -> Report:
    verdicts = {outcome.converged for outcome in tally.outcomes.values()} - {None}
    device_notes = tally.device.notes if tally.device else ()
    return Report(
        command,
        settings,
        tuple(file_results(plan, tally)),
        device=tally.device.name if tally.device else None,
        # What is left of a set says little about how well the whole of it agrees.
        agreement=None if plan.skipped else tally.agreement,
        converged=all(verdicts) if verdicts else None,
        palette=swatches(tally.palette.colors) if tally.palette else (),
        warnings=(*plan.warnings, *device_notes, *tally.warnings),
        non_images=plan.non_images,
        full_scales=plan.full_scales,
    )


def file_results(plan: Plan, tally: Tally) -> Iterator[FileResult]:
    paths = {
        (own.kind, image.number): own.path
        for own in plan.destinations
        if own.group
        for image in own.images
    }

    def result_for(image: Image) -> FileResult:
        output, lut = paths.get(("image", image.number)), paths.get(("LUT", image.number))
        outcome = tally.outcomes.get(image.number)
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

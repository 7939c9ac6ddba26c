"""What a job's work comes to, added up as the outcomes arrive."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from palette_bary.color.agreement import Agreement, Measure
from palette_bary.color.arrays import Colors
from palette_bary.color.palette import Palette
from palette_bary.fitting.devices import Device
from palette_bary.pipeline.fit.compared import Compared
from palette_bary.pipeline.render.outcome import Outcome


class AgreementMeter:
    """Measures palettes as they pass, so that none of them has to be kept."""

    def __init__(self, measure: Callable[[], Measure]) -> None:
        self.before, self.after, self.has_measured = measure(), measure(), False

    def passed(self, outcome: Outcome) -> Outcome:
        if change := outcome.change:
            self.before.add(change.before, change.target)
            self.after.add(change.after, change.target)
            self.has_measured = True
        return replace(outcome, change=None)


@dataclass
class RunTotals:
    """Each part of a job that doesn't affect the others, such as a clip, adds to them.

    Attributes:
        outcomes: By image number.
        agreements: One for each part.
        timeline: For the first sequence, each frame's mean color before and after, by number.
        compared: What the preview is to mark.
    """

    device: Device | None = None
    palette: Palette | None = None
    warnings: list[str] = field(default_factory=list)
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    agreements: list[Agreement] = field(default_factory=list)
    timeline: dict[int, Colors] = field(default_factory=dict)
    compared: Compared = field(default_factory=dict)

    def add(self, outcomes: Iterable[Outcome], meter: AgreementMeter | None = None) -> None:
        """The meter may have measured other outcomes already, such as a clip's frames."""
        for outcome in outcomes:
            self.outcomes[outcome.number] = meter.passed(outcome) if meter else outcome
        if meter and meter.has_measured:
            figures = (round(side.levels(), 2) for side in (meter.before, meter.after))
            self.agreements.append(Agreement(*figures))

    def add_sequence(self, frames: Sequence[tuple[int, Outcome]]) -> None:
        means = {number: frame.means for number, frame in frames if frame.means is not None}
        self.timeline = self.timeline or means

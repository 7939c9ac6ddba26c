"""What `deflicker` has to tell about one sequence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from palette_bary.pipeline.fit.in_time import Breaks
from palette_bary.pipeline.report.flicker import FlickerMeter
from palette_bary.wording import listed

MOST_NAMED = 5


@dataclass
class SequenceLog:
    breaks: Breaks = field(default_factory=Breaks)
    meter: FlickerMeter = field(default_factory=FlickerMeter)

    def warnings(self, name_of: Callable[[int], str]) -> Iterator[str]:
        """`name_of` names a frame by its number."""
        for what, numbers in (("scene", self.breaks.cuts), ("light", self.breaks.relit)):
            if numbers:
                places = listed([name_of(number) for number in numbers], MOST_NAMED)
                yield f"the {what} changes at {places}; each side is smoothed on its own"
        if left := self.meter.leftover():
            yield (
                f"flicker of about {left.levels:.0f} levels remains {left.place}, "
                f"between {name_of(left.first)} and {name_of(left.last)}"
            )

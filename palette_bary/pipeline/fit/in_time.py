"""The fit stage of `deflicker`: registers a sequence's frames, and fits each to those around it."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, repeat

from palette_bary.errors import FileError, failing_alone
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.in_time import Window, fit_in_time, register, windows_over
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.sample.palettes import Sample
from palette_bary.pipeline.workers.pool import Workers


def windows_for(
    samples: Iterable[Sample], cuts: list[int], workers: Workers
) -> Iterator[Window | None]:
    """None for a frame with no view. The numbers of the frames after a cut are added to `cuts`."""
    usable = ((number, sample.view) for number, sample in enumerate(samples) if sample.view)
    neighbors = pairwise(chain([(-1, None)], usable))
    tasks = ((number, before, view) for (_, before), (number, view) in neighbors)
    passed = 0
    for window in windows_over(workers.map(register, tasks), workers.settings["window"]):
        if passed and window.frames[window.place].motion is None:
            cuts.append(window.number)
        yield from [None] * (window.number - passed)
        yield window
        passed = window.number + 1
    yield from repeat(None)


def fit_frame(window: Window | None, settings: Settings) -> Fit:
    try:
        with failing_alone():
            return fit_in_time(window, settings["max_slope"]) if window else Fit()
    except FileError as error:
        return Fit(error=str(error))

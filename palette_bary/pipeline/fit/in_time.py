"""The fit stage of `deflicker`: registers a sequence's frames, and fits each to those around it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palette_bary.errors import FileError, failing_alone
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.in_time.frame_fit import fit_in_time
from palette_bary.fitting.in_time.frames import Frame, register
from palette_bary.fitting.in_time.shots import judged, starts_anew
from palette_bary.fitting.in_time.windows import Window, windows_over
from palette_bary.fitting.overlaps.views import View
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.sample.frames import FrameSample
from palette_bary.pipeline.workers.pool import Workers


@dataclass
class Breaks:
    """The numbers of the frames that follow a cut that was found, or a lasting change of light."""

    cuts: list[int] = field(default_factory=list)
    relit: list[int] = field(default_factory=list)


def windows_for(
    samples: Iterable[FrameSample], breaks: Breaks, workers: Workers
) -> Iterator[Window | None]:
    """One for each frame, or None if it has no view. The breaks are added to as they are met."""
    frames = judged(workers.map(registered, registrations(samples, workers.settings)))
    passed = 0
    for window in windows_over(frames, workers.settings["window"], starts_anew):
        frame = window.frame
        is_given = any(passed <= cut <= frame.number for cut in workers.settings["cut"])
        if passed and starts_anew(frame) and not is_given:
            (breaks.relit if frame.is_relit else breaks.cuts).append(frame.number)
        yield from [None] * (frame.number - passed)
        yield window
        passed = frame.number + 1
    yield from repeat(None)


def registrations(samples: Iterable[FrameSample], settings: Settings) -> Iterator[tuple[Any, ...]]:
    """The arguments of `registered` for each frame with a view."""
    since, before = None, None
    for number, frame in enumerate(samples):
        if number in settings["cut"]:
            before = None
        if view := frame.sample.view:
            yield number, since, before, view, frame.pin_tones
            since, before = number, view


def registered(
    number: int, since: int | None, before: View | None, view: View, pins: NDArray[np.uint8]
) -> Frame:
    return replace(register(number, before, view), since=since, pins=pins)


def fit_frame(window: Window | None, settings: Settings) -> Fit:
    try:
        with failing_alone():
            return fit_in_time(window, settings["max_slope"]) if window else Fit()
    except FileError as error:
        return Fit(error=str(error))

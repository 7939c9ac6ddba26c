"""The frames around each frame, from a stream."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.fitting.in_time.frames import Frame, Step


class Window(NamedTuple):
    frames: Sequence[Frame]
    place: int  # Of the frame that it is for.

    @property
    def frame(self) -> Frame:
        return self.frames[self.place]

    @property
    def steps(self) -> list[Step]:
        """Those between its frames."""
        return [frame.step for frame in self.frames[1:] if frame.step]

    def light_levels(self) -> NDArray[np.float64]:
        """Each frame's `light_in`, less that of the window's own. It must not span a cut."""
        levels = np.cumsum([np.zeros(4), *(step.rise for step in self.steps)], 0)
        return np.asarray(levels - levels[self.place])


def windows_over(
    frames: Iterable[Frame], size: int, starts_anew: Callable[[Frame], bool] | None = None
) -> Iterator[Window]:
    """One for each frame, in order. None reaches back past a frame that starts anew.

    Each frame is in the middle of its window, except near the ends, where the window stays full.
    """
    held: deque[Frame] = deque(maxlen=size)
    frames_after_middle = (size - 1) // 2
    waiting = 0  # How many of the last frames have no window yet.
    for frame in frames:
        if starts_anew and starts_anew(frame):
            yield from last_windows(list(held), waiting)
            held.clear()
            waiting = 0
        held.append(frame)
        waiting += 1
        while len(held) == size and waiting > frames_after_middle:
            yield Window(list(held), size - waiting)
            waiting -= 1
    yield from last_windows(list(held), waiting)


def last_windows(frames: list[Frame], count: int) -> Iterator[Window]:
    return (Window(frames, place) for place in range(len(frames) - count, len(frames)))

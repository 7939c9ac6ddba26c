"""What the light would have been without flicker: a straight line through a window's frames."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors, blend
from palette_bary.fitting.in_time.cells import Plane, lengths
from palette_bary.fitting.in_time.windows import Window

Weights = NDArray[np.float32]

LEAST_WEIGHT = 1e-4  # Of an odd frame, so that a window of nothing else still has a trend.
LEEWAY = 2.0  # The light may be changed by so many times the unrest that it has.


def frame_weights(window: Window) -> Weights:
    """They fade toward the ends, or a frame's flicker would make a step as it enters and leaves."""
    count = len(window.frames)
    taper = 1 - np.linspace(-1, 1, count + 2)[1:-1] ** 4
    weights = np.maximum([frame.weight for frame in window.frames], LEAST_WEIGHT)
    return (taper * weights).astype(np.float32)


def line_weights(window: Window, weights: Weights, doubt: Weights | float = 0.0) -> Weights:
    """These read a weighted straight-line fit at the window's frame. A mean would drag the ends.

    The first axis is time. Each place along any others has a line of its own, which is
    held the more level the more `doubt` there is: 1 halves its slope.
    """
    times = np.array([frame.number - window.frame.number for frame in window.frames], np.float32)
    times = times.reshape(-1, *[1] * (weights.ndim - 1))
    shares = weights / (weights.sum(0) + np.float32(1e-12))
    middle = (shares * times).sum(0)
    offsets = times - middle
    spread = (shares * offsets * offsets).sum(0) + doubt * times.var() + 1e-6
    return np.asarray(shares * (1 - middle * offsets / spread), np.float32)


def within_unrest(colors: Colors, trend: Colors, seen: Colors, certainty: Plane) -> Colors:
    """The trend, as far as the cells were seen to waver. In a fade or a dissolve they don't."""
    few = np.s_[::3, ::3]
    wanted = lengths(trend[few] - colors[few])
    allowed = np.minimum(wanted, LEEWAY * unrest_in(seen[:, ::3, ::3]))
    share = np.vdot(allowed, certainty[few]) / (np.vdot(wanted, certainty[few]) + 1e-9)
    return blend(colors, trend, float(share))


def with_mean_restrained(
    window: Window, history: Colors, trend: Colors, certainty: Plane
) -> Colors:
    """The trend, with its mean kept to what the frames' means give cause for.

    A line overshoots a step at its ends, and cuts the corners of a fade.
    """
    own = history[window.place]
    shares = (certainty / (certainty.sum() + 1e-9)).ravel()
    means, mean_trend = shares @ history.reshape(len(history), -1, 3), shares @ trend.reshape(-1, 3)
    counted = means[[frame.weight > 0 or frame is window.frame for frame in window.frames]]
    own_mean = means[window.place]
    change = mean_trend.clip(counted.min(0), counted.max(0)) - own_mean
    change *= min(1, LEEWAY * unrest_in(means) / (np.linalg.norm(change) + 1e-9))
    return np.asarray(trend + own * (own_mean + change - mean_trend) / (own_mean + 1e-4))


def unrest_in(colors: Colors) -> Plane:
    """How far they go back and forth, plus how far their largest jump stands out from the next.

    The first axis is time.
    """
    steps = np.diff(colors, axis=0, prepend=colors[:1], append=colors[-1:])
    retraced = (np.abs(steps).sum(0) - np.abs(steps.sum(0))) / 2
    sizes = np.sort(lengths(steps), 0)
    return np.asarray(lengths(retraced) + sizes[-1] - sizes[-2])

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palette_bary.fitting.in_time import Frame, trend_weights, windows_over


@given(st.lists(st.booleans(), max_size=25), st.integers(3, 12))
def test_windows_stay_within_a_shot_and_leave_a_steady_drift_alone(cuts, size):
    frames = [
        Frame(number, None, None if cut else np.eye(3)) for number, cut in enumerate([True, *cuts])
    ]
    shots = np.cumsum([True, *cuts])
    windows = list(windows_over(frames, size))
    assert [window.number for window in windows] == list(range(len(frames)))
    for window in windows:
        numbers = np.array([frame.number for frame in window.frames])
        assert (shots[numbers] == shots[window.number]).all()
        assert len(numbers) == min(size, np.sum(shots == shots[window.number]))
        assert abs(trend_weights(window) @ (7 + 3 * numbers) - (7 + 3 * window.number)) < 1e-9

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from palette_bary.fitting.in_time.frames import Frame
from palette_bary.fitting.in_time.shots import starts_anew
from palette_bary.fitting.in_time.trend import frame_weights, line_weights
from palette_bary.fitting.in_time.windows import windows_over


@given(st.lists(st.booleans(), max_size=25), st.integers(3, 12))
def test_windows_stay_within_a_shot_and_leave_a_steady_drift_alone(cuts, size):
    frames = [
        Frame(number, None, None, None, None if cut else "a step")
        for number, cut in enumerate([True, *cuts])
    ]
    shots = np.cumsum([True, *cuts])
    windows = list(windows_over(frames, size, starts_anew))
    assert [window.frame for window in windows] == frames
    for own, window in enumerate(windows):
        numbers = np.array([frame.number for frame in window.frames])
        assert (shots[numbers] == shots[own]).all()
        assert len(numbers) == min(size, np.sum(shots == shots[own]))
        weights = line_weights(window, frame_weights(window))
        assert abs(weights @ (7 + 3 * numbers) - (7 + 3 * own)) < 1e-3

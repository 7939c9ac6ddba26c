import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from palette_bary.fitting.in_time import corrections
from palette_bary.fitting.links import NODES, Link, Shift


@settings(max_examples=12)
@given(st.lists(st.booleans(), max_size=9), st.integers(3, 6))
def test_a_steady_drift_is_left_alone_for_any_cuts_and_window(cuts, window):
    drift = np.full_like(NODES, 0.01)
    links = [
        Link(number, None if cut else (Shift(drift), Shift(-drift)))
        for number, cut in enumerate([True, *cuts])
    ]
    results = list(corrections(links, window))
    assert [own.number for own in results] == list(range(len(links)))
    assert max(np.abs(own.moves).max() for own in results) < 1e-5

from pathlib import Path

import numpy as np

from palette_bary import average, inspect
from tests.helpers import FAST_EXACT, load, photo, save_all


def test_the_preview_shows_before_and_after_and_samples_a_big_set(trio):
    average(trio, no_images=True, preview="three.png", **FAST_EXACT)
    sheet = load("three.png").astype(float)
    before, after = (
        np.array([sheet[top : top + 270, left : left + 200].mean((0, 1)) for top in (52, 390, 728)])
        for left in (126, 562)
    )
    assert before.std(0).mean() > 1.3 * after.std(0).mean()
    assert not Path("recolored").exists()
    save_all([photo(shrink=10)] * 30, "many")
    inspect("many", preview="many.png")
    assert 2 * len(sheet) < len(load("many.png")) < 3 * len(sheet)

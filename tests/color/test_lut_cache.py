import numpy as np

from palette_bary.color import lut
from palette_bary.color.lut import Lut, grid
from tests.helpers import photo


def test_remembered_colors_equal_worked_out_ones(monkeypatch):
    table = Lut(grid(9)[..., ::-1] ** 2)
    pixels = np.dstack([photo(shrink=1), photo(shrink=1)[::-1, :, 0]])
    pixels[0, :3] = [[0, 0, 0, 0], [0, 0, 0, 255], [255, 255, 255, 7]]
    expected = pixels.copy()
    table.recolor(expected)
    monkeypatch.setattr(lut, "CACHED_PIXELS", 1)
    for _ in ("new", "known"):
        result = pixels.copy()
        table.recolor(result)
        assert (result == expected).all()
    assert table._cache.results.any()

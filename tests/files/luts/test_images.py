from pathlib import Path

import numpy as np
import pytest

from palette_bary import UsageError, apply
from palette_bary.color.lut import grid
from palette_bary.files.luts import hald
from palette_bary.files.luts.reading import read_lut
from tests.helpers import photo, save

COLORS = np.random.default_rng(0).random((50, 3), np.float32)


@pytest.mark.parametrize("level", [2, 8, 12])
def test_hald_images_of_any_level(level):
    Path("swap.png").write_bytes(hald.write(grid(level**2)[..., ::-1]))
    np.testing.assert_allclose(read_lut(Path("swap.png"))(COLORS), COLORS[:, ::-1], atol=1e-4)


def test_other_images_are_not_taken_for_hald_luts(trio):
    tiled = (
        grid(64).reshape(64, 64, 8, 8, 3).transpose(2, 1, 3, 0, 4).reshape(512, 512, 3) * 255
    ).astype(np.uint8)
    for image in (photo(), photo("astronaut", 1), tiled):
        with pytest.raises(UsageError, match="Hald image"):
            apply(save(image, "lut.png"), trio)

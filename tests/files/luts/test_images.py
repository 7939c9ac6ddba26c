from pathlib import Path

import numpy as np
import pytest

from palette_bary import UsageError, apply, average
from palette_bary.color.lut import grid
from palette_bary.files.luts import hald
from palette_bary.files.luts.reading import read_lut
from tests.helpers import photo, save, to_bytes

COLORS = np.random.default_rng(0).random((50, 3), np.float32)


@pytest.mark.parametrize("level", [2, 8, 12])
def test_hald_images_of_any_level(level):
    Path("swap.png").write_bytes(hald.write(grid(level**2)[..., ::-1]))
    np.testing.assert_allclose(read_lut(Path("swap.png"))(COLORS), COLORS[:, ::-1], atol=1e-4)


LOOKS = {
    "swap": lambda colors: colors[..., ::-1],
    "mono": lambda colors: colors @ np.array([[0.8] * 3, [0.15] * 3, [0.05] * 3]),
    "negative": lambda colors: 1 - colors,
    "faded": lambda colors: 0.4 + colors * [0.2, 0.15, 0.1],
}


def tiled(table, columns, green_up=False):
    tiles = [table[:, :, blue].swapaxes(0, 1) for blue in range(len(table))]
    tiles = [tile[::-1] for tile in tiles] if green_up else tiles
    rows = [np.hstack(tiles[first : first + columns]) for first in range(0, len(tiles), columns)]
    return to_bytes(np.vstack(rows))


def assert_gives(image, look):
    result = read_lut(save(image, "lut.png"))(COLORS)
    np.testing.assert_allclose(result, LOOKS[look](COLORS), atol=0.6 / 255)


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("green_up", [False, True])
@pytest.mark.parametrize(
    ("size", "columns"), [(64, 8), (16, 4), (32, 8), (16, 16), (32, 32), (16, 1)]
)
def test_grids_and_strips_of_tiles(size, columns, green_up, look):
    assert_gives(tiled(LOOKS[look](grid(size)), columns, green_up), look)


@pytest.mark.parametrize(("size", "columns"), [(64, 8), (16, 1)])
def test_a_lut_image_that_is_upside_down_as_a_whole(size, columns):
    assert_gives(tiled(LOOKS["mono"](grid(size)), columns)[::-1], "mono")


@pytest.mark.parametrize("look", LOOKS)
@pytest.mark.parametrize("level", [2, 4, 8])
def test_a_hald_is_not_taken_for_tiles(level, look):
    table = LOOKS[look](grid(level**2))
    assert_gives(to_bytes(table.transpose(2, 1, 0, 3).reshape(level**3, -1, 3)), look)


def test_a_photo_points_to_match(trio):
    square = photo("astronaut", 1)
    for image in (photo(), square, square // 16 + 100, square[:32].repeat(2, 1)):
        with pytest.raises(UsageError, match=r"a picture, not a LUT.*match --to"):
            apply(save(image, "lut.png"), trio)


def test_a_saved_palette_points_to_match(trio):
    average(trio, save_palette="look.png", no_images=True, effort="fast")
    with pytest.raises(UsageError, match=r"a saved palette.*match --to"):
        apply("look.png", trio)

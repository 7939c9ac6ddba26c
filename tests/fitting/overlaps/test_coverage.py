import numpy as np

from palette_bary.fitting.overlaps.coverage import HueKeeper, coverage_of

STONE, LEAVES = np.float32([1, 0.85, 0.7]), np.float32([0.15, 0.3, 0.1])
COVERAGE = coverage_of(np.linspace(0.3, 0.55, 50, dtype=np.float32)[:, None] * STONE)


def test_a_tree_keeps_its_hue_when_a_blue_flare_is_taken_off_a_building():
    def unflared(colors):
        return colors - np.float32([0, 0.12, 0.2])

    wall, tree = HueKeeper(unflared, COVERAGE, doubt=1)(np.stack([0.45 * STONE, LEAVES]))
    np.testing.assert_allclose(wall, unflared(0.45 * STONE), atol=1e-3)
    np.testing.assert_allclose(tree / tree.sum(), LEAVES / LEAVES.sum(), atol=0.03)


def test_lighter_and_darker_clouds_of_one_hue_are_treated_alike():
    clouds = np.linspace(0.55, 0.8, 10, dtype=np.float32)[:, None] * STONE
    assert np.ptp(COVERAGE.beyond(clouds)) < 0.35

"""The barycenter of two moons, a spiral and a circle, whose maps must tear each shape apart."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.measuring import print_row
from palette_bary import PaperMethod, SharpMethod, Solver, barycenter
from palette_bary.transport.ordering import thin

THICKNESS = 0.07
POINTS, SCORED = 1 << 17, 4096
POT = "pot-free-support"
SOLVERS = {
    "sharp": Solver(SharpMethod()),
    "default": Solver(),
    "paper-method": Solver(PaperMethod(), steps=10_000),
}


def around(turns: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], 1)


def moons(along: np.ndarray) -> np.ndarray:
    return 1.4 * np.where(along < 0.5, 1, -1)[:, None] * (around(along % 0.5) - [0.5, 0.25])


def spiral(along: np.ndarray) -> np.ndarray:
    outward = (0.02 + 0.98 * along) ** 0.5  # Which spreads the points evenly.
    return 2 * outward[:, None] * around(2 * outward)


def circle(along: np.ndarray) -> np.ndarray:
    return 1.8 * around(along)


SHAPES = {"two moons": moons, "spiral": spiral, "circle": circle}


def clouds(count: int, seed: int) -> list[np.ndarray]:
    rng = np.random.default_rng(seed)
    return [
        shape(rng.random(count)) + rng.normal(0, THICKNESS, (count, 2)) for shape in SHAPES.values()
    ]


def share_apart(pushed: list[np.ndarray]) -> float:
    """The most mass that any two clouds don't have in common, in squares with a side of 0.1."""
    grids = [np.histogram2d(*cloud.T, 60, [(-3, 3)] * 2)[0] / len(cloud) for cloud in pushed]
    return max(1 - np.minimum(*two).sum() for two in combinations(grids, 2))


def objective(center: np.ndarray, fresh: list[np.ndarray]) -> float:
    """The mean of the exact squared distances from the shapes to a barycenter."""
    import ot

    costs = [ot.dist(thin(cloud, SCORED), center) for cloud in fresh]
    return float(np.mean([ot.emd2([], [], cost, numItermax=10**8) for cost in costs]))


def solve(row: str, inputs: list[np.ndarray], few: list[np.ndarray]) -> list[Callable]:
    if row == POT:
        return peers.free_support_maps(few)
    result = barycenter(inputs, solver=SOLVERS[row])
    return [partial(result.to_barycenter, index) for index in range(len(inputs))]


def draw(rows: dict[str, list[np.ndarray]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((10, 2.6 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), len(SHAPES) + 1, sharex=True, sharey=True)
    for (*each, together), (row, pushed) in zip(grid, rows.items(), strict=True):
        for number, (axes, name, cloud) in enumerate(zip(each, SHAPES, pushed, strict=True)):
            axes.scatter(*cloud[:6000].T, s=1.5, c=f"C{number}", linewidths=0)
            axes.set(title=f"{row}: {name}", aspect=1, xlim=(-2.4, 2.4), ylim=(-2.4, 2.4))
            together.scatter(*cloud[:2000].T, s=1.5, c=f"C{number}", linewidths=0)
        together.set(title="all three", aspect=1)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=[*SOLVERS, POT], default=[*SOLVERS, POT])
    parser.add_argument("--picture", type=Path, default="shapes.png")
    options = parser.parse_args()
    inputs, fresh = clouds(POINTS, seed=0), clouds(POINTS, seed=1)
    few, rows = [thin(cloud, peers.SUPPORT) for cloud in inputs], {"input": fresh}
    print_row("shapes", "cost", "moved", "apart", "seconds", is_header=True)
    for row in options.rows:
        start = time.perf_counter()
        maps = solve(row, inputs, few)
        seconds = time.perf_counter() - start
        center = np.vstack([own(cloud) for own, cloud in zip(maps, few, strict=True)])
        rows[row] = pushed = [own(cloud) for own, cloud in zip(maps, fresh, strict=True)]
        moved = np.square(np.subtract(pushed, fresh)).sum(2).mean()
        figures = f"{objective(center, fresh):.4f}", f"{moved:.4f}", f"{share_apart(pushed):.1%}"
        print_row(row, *figures, f"{seconds:.0f}")
    draw(rows, options.picture)


if __name__ == "__main__":
    main()

"""The tables of Korotin et al. 2021, and benchmarks with exact nonlinear answers.

Each cell is L2-UVP / BW2-UVP in percent, on fresh samples, as the mean over the seeds.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import peers, problems
from benchmarks.measuring import print_row
from benchmarks.problems import WEIGHTS, Problem
from palette_bary import DefaultMethod, PaperMethod, Solver, barycenter

POWERS = (2, 4, 8, 16, 32, 64, 128, 256)
LINEAR_ROWS = ("start", "default", "identity")
PAPER = "Korotin et al. 2021"
# L2-UVP by POWERS, as that paper gives it.
PUBLISHED = {
    "gaussian": {
        PAPER: (0.06, 0.05, 0.07, 0.11, 0.19, 0.24, 0.42, 0.83),
        "Fan et al. 2020": (0.08, 0.1, 0.17, 0.29, 0.47, 0.63, 1.14, 1.5),
        "Li et al. 2020": (0.99, 2.52, 8.62, 22.23, 67.01, ">100"),
        "Cuturi and Doucet 2014, BW2-UVP": (0.7, 0.68, 1.41, 3.87, 8.85, 14.08, 18.11, 21.33),
    },
    "cube": {PAPER: (0.17, 0.08, 0.06, 0.1, 0.2, 0.25, 0.42, 0.82)},
}
# Per table: its problems, its dimensions and its rows.
TABLES = {
    "gaussian": (partial(problems.location_scatter, problems.gaussian), POWERS, LINEAR_ROWS),
    "cube": (partial(problems.location_scatter, problems.cube), POWERS, LINEAR_ROWS),
    "swiss-roll": (partial(problems.location_scatter, problems.swiss_roll), (2,), LINEAR_ROWS),
    "nonlinear": (
        problems.nonlinear,
        (2, 3, 8, 16, 32, 64),
        ("start", "default", "pot-gaussian", "pot-free-support"),
    ),
    "pooled": (partial(problems.grouped, problems.pooled, 4), (16, 32, 64), ("start", "default")),
    "cones": (partial(problems.grouped, problems.cones, 2), (16, 32, 64), ("start", "default")),
}
METHODS = {
    "start": DefaultMethod(),
    "default": DefaultMethod(),
    "identity": DefaultMethod(start="identity"),
    "paper-method": PaperMethod(),
}
ROWS = (*METHODS, "pot-gaussian", "pot-free-support")


def solve(row: str, samplers: list[Callable], seed: int, steps: int) -> list[Callable]:
    if row.startswith("pot"):
        fit, count = (
            (peers.gaussian_maps, 1 << 18)
            if row == "pot-gaussian"
            else (peers.free_support_maps, peers.SUPPORT)
        )
        rng = np.random.default_rng(seed)
        return fit([sampler(count, rng).astype(float) for sampler in samplers], WEIGHTS)
    solver = Solver(METHODS[row], 0 if row == "start" else steps, seed=seed)
    result = barycenter(samplers, WEIGHTS, solver)
    return [partial(result.to_barycenter, index) for index in range(len(samplers))]


def usual_steps(table: str, row: str, dimension: int) -> int:
    if row == "paper-method":
        return 10_000
    if TABLES[table][2] != LINEAR_ROWS:
        return 1500
    return 1000 if dimension <= 16 else 500


def draw(problem: Problem, maps: list[Callable], path: Path) -> None:
    from matplotlib.figure import Figure

    figure, rng = Figure((10, 7.6), layout="constrained"), np.random.default_rng(0)
    columns = figure.subplots(3, len(maps), sharex=True, sharey=True).T
    for column, pair, transport, weight in zip(columns, problem.pairs, maps, WEIGHTS, strict=True):
        points, answer = pair(3000, rng)
        clouds = {
            f"input, weight {weight}": points,
            "linear answer": answer,
            "trained map": transport(points),
        }
        for axes, (title, cloud), color in zip(
            column, clouds.items(), ("C0", "C7", "C1"), strict=True
        ):
            axes.scatter(*cloud.T, s=1, c=color)
            axes.set(title=title, aspect=1)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--rows", nargs="+", choices=ROWS)
    parser.add_argument("--dimensions", nargs="+", type=int)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--picture", type=Path, default="swiss-roll.png")
    options = parser.parse_args()
    for name in options.tables:
        make, dimensions, rows = TABLES[name]
        dimensions = dimensions if name == "swiss-roll" else options.dimensions or dimensions
        print_row(name, *(f"D={size}" for size in dimensions), "seconds a seed", is_header=True)
        for source, figures in PUBLISHED.get(name, {}).items():
            by_dimension = dict(zip(POWERS, figures, strict=False))
            print_row(source, *(by_dimension.get(size, "") for size in dimensions), "")
        for row in options.rows or rows:
            results = np.zeros((len(dimensions), options.seeds, 3))
            for column, seed in np.ndindex(results.shape[:2]):
                problem, start = make(dimensions[column], seed), time.perf_counter()
                steps = options.steps or usual_steps(name, row, dimensions[column])
                maps = solve(row, problem.samplers, seed, steps)
                errors = problems.unexplained_variance(problem, maps, seed)
                results[column, seed] = *errors, time.perf_counter() - start
                if (name, row, seed) == ("swiss-roll", "default", 0):
                    draw(problem, maps, options.picture)
            cells = (f"{l2:.2g} / {bw2:.2g}" for l2, bw2, _ in results.mean(1))
            print_row(row, *cells, ", ".join(f"{seconds:.0f}" for seconds in results.mean(1)[:, 2]))
        print()


if __name__ == "__main__":
    main()

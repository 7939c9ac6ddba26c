"""Quick guesses at the grades that set some clouds apart, for `likeness` to choose between."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.fitting.natural.histograms import SIDE, STRIDES, Grid, Places, Volume, ridges

TERMS = 6
STEPS_A_RADIUS = 4
STIFFNESS, DAMPING, OVERSHOOT = 0.015, 0.05, 1.5
MOST_CELLS = 3000
QUANTILES, ROUNDS = np.linspace(0.005, 0.995, 12), 12

ALL_CELLS = np.indices((SIDE,) * 3).reshape(3, -1).T.astype(np.float32)
IS_INNER = ((ALL_CELLS > 0) & (ALL_CELLS < SIDE - 1)).all(1)


def terms_at(places: Places) -> NDArray[np.float32]:
    """What a grade is made of: a cast, a linear mix, and a curve along the set's longest axis."""
    scaled = (places * (2 / SIDE) - 1).clip(-1, 1)
    tone = scaled[:, :1]
    return np.hstack([np.ones_like(tone), scaled, tone * tone - 0.3, (tone * tone - 0.6) * tone])


@dataclass(frozen=True)
class Grade:
    """Moves places by a few smooth terms. `amounts` is (terms, 3)."""

    amounts: NDArray[np.float32]

    def __call__(self, places: Places) -> Places:
        return places + terms_at(places) @ self.amounts

    def on_colors(self, grid: Grid, colors: Colors) -> Colors:
        return grid.colors(self(grid.places(colors)))


NO_GRADE = Grade(np.zeros((TERMS, 3), np.float32))


def by_extent(clouds: Sequence[Places]) -> list[Grade]:
    """The grades that give the clouds one middle, and one length."""
    means = np.array([cloud.mean(0) for cloud in clouds])
    lengths = np.array([cloud[:, 0].std() for cloud in clouds]) + 1
    grades = []
    for mean, length in zip(means, lengths, strict=True):
        stretch, amounts = np.clip(lengths.mean() / length, 0.5, 2) - 1, NO_GRADE.amounts.copy()
        amounts[0] = means.mean(0) - mean
        amounts[0, 0] -= stretch * (mean[0] - SIDE / 2)
        amounts[1, 0] = stretch * SIDE / 2
        grades.append(Grade(amounts))
    return grades


def by_ridges(
    clouds: Sequence[Places], start: Sequence[Grade], radii: Sequence[float]
) -> list[Grade]:
    """The grades that bring the histograms' ridges together, whatever their heights.

    This is Lucas-Kanade image registration, of each histogram to the mean of the others. It looks
    at ridges of each of the `radii` in turn, in cells.
    """
    terms = [terms_at(cloud) for cloud in clouds]
    amounts = np.stack([grade.amounts for grade in start])
    for radius in radii:
        for _ in range(STEPS_A_RADIUS):
            moved = [
                cloud + own @ grade
                for cloud, own, grade in zip(clouds, terms, amounts, strict=True)
            ]
            amounts += steps_for([ridges(cloud, radius) for cloud in moved], amounts)
            amounts -= amounts.mean(0)
    return [Grade(own) for own in amounts]


def steps_for(volumes: Sequence[Volume], amounts: NDArray[np.float32]) -> NDArray[np.float32]:
    """A damped Gauss-Newton step for each grade, which is also drawn toward no change."""
    count, total = len(volumes), np.sum(volumes, 0)
    cells = np.flatnonzero((total > 0.05 * total.max()) & IS_INNER)
    cells = cells[:: max(1, len(cells) // MOST_CELLS)]
    terms, steps = terms_at(ALL_CELLS[cells]), np.zeros_like(amounts)
    for number, own in enumerate(volumes):
        others = (total - own) / (count - 1)
        both = own + others
        slopes = np.stack([both[cells + step] - both[cells - step] for step in STRIDES], 1) / 4
        jacobian = (terms[:, :, None] * slopes[:, None]).reshape(len(cells), -1)
        normal = jacobian.T @ jacobian
        typical = np.trace(normal) / len(normal) + 1e-12
        pull = jacobian.T @ (own - others)[cells] - STIFFNESS * typical * amounts[number].ravel()
        normal += (STIFFNESS + DAMPING) * typical * np.eye(len(normal))
        steps[number] = np.linalg.solve(normal, pull).reshape(-1, 3)
    # The others are moving too, and do their part of closing the gap.
    return steps * (OVERSHOOT * (count - 1) / count)


def by_quantiles(clouds: Sequence[Colors]) -> list[Colors]:
    """The clouds as they would meet if their amounts were the same: a rough optimal transport."""
    moved, rng = list(clouds), np.random.default_rng(0)
    for turn in range(ROUNDS):
        if turn % 4:
            axes = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        else:
            axes = np.linalg.eigh(np.cov(np.vstack([cloud[::8] for cloud in moved]).T))[1]
        axes = axes.astype(np.float32)
        turned = [axes.T @ cloud.T for cloud in moved]
        knots = [
            np.sort(own[:, ::3])[:, (QUANTILES * (own.shape[1] // 3)).astype(int)] for own in turned
        ]
        goals = np.mean(knots, 0)
        for number, own in enumerate(knots):
            moves = [
                np.interp(turned[number][axis], own[axis], goals[axis] - own[axis])
                for axis in range(3)
            ]
            moved[number] = moved[number] + (axes @ np.array(moves, np.float32)).T
    return moved

"""Quick guesses at the grades that set some clouds apart, for `likeness` to choose between."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.fitting.natural.histograms import SIDE, Grid, GridPlaces, Volume, ridges

TERMS = 6  # Those of `terms_at`.
STEPS_A_RADIUS = 4  # Gauss-Newton steps at each blur.
DAMPING, OVERSHOOT = 0.05, 1.5  # Of a step: as a share of the mean curvature, and as a factor.
# How firmly each amount is drawn to 0. Cells are longest in tone, so a tone that went by the tint
# would come cheap, and would fold a sky over a gray.
STIFFNESS = np.full((TERMS, 3), 0.015, np.float32)
STIFFNESS[2:4, 0] = 0.3
MOST_CELLS = 2000  # A step looks at an even sample of about this many.
FAINTEST_RIDGE = 0.05  # Of the strongest. Fainter cells are left out.
INNER = np.s_[1:-1, 1:-1, 1:-1]
QUANTILES, ROUNDS = np.linspace(0.005, 0.995, 12), 12  # What `by_quantiles` matches, how often.


def terms_at(places: GridPlaces) -> NDArray[np.float32]:
    """What a grade is made of: a cast, a linear mix, and a curve along the set's longest axis."""
    scaled = (places * (2 / SIDE) - 1).clip(-1, 1)
    tone = scaled[:, :1]  # Its powers are near Legendre's polynomials, so that they overlap little.
    return np.hstack([np.ones_like(tone), scaled, tone * tone - 0.3, (tone * tone - 0.6) * tone])


@dataclass(frozen=True)
class GridGrade:
    """Moves places by a few smooth terms. `amounts` is (terms, 3)."""

    amounts: NDArray[np.float32]

    def __call__(self, places: GridPlaces) -> GridPlaces:
        return places + terms_at(places) @ self.amounts

    def on_colors(self, grid: Grid, colors: Colors) -> Colors:
        return grid.colors(self(grid.places(colors)))


UNMOVED = GridGrade(np.zeros((TERMS, 3), np.float32))
ANY_GRADE = np.eye(3 * TERMS, dtype=np.float32)  # A basis that leaves every amount free.


def gains_on(grid: Grid) -> NDArray[np.float32]:
    """(amounts, 3): an orthonormal basis of the grades that are a gain in each channel."""
    places = np.vstack([np.zeros(3), np.eye(3)]).astype(np.float32) * (SIDE / 2) + SIDE / 2
    gains = np.zeros((3, TERMS, 3), np.float32)
    for channel, gain in enumerate(1 + np.eye(3, dtype=np.float32)):
        moves = grid.places(grid.colors(places) * gain) - places
        gains[channel, 0], gains[channel, 1:4] = moves[0], moves[1:] - moves[0]
    return np.linalg.qr(gains.reshape(3, -1).T)[0]


def by_extent(clouds: Sequence[GridPlaces]) -> list[GridGrade]:
    """The grades that give the clouds one middle, and one length."""
    means = np.array([cloud.mean(0) for cloud in clouds])
    lengths = np.array([cloud[:, 0].std() for cloud in clouds]) + 1
    grades = []
    for mean, length in zip(means, lengths, strict=True):
        stretch, amounts = np.clip(lengths.mean() / length, 0.5, 2) - 1, UNMOVED.amounts.copy()
        amounts[0] = means.mean(0) - mean
        amounts[0, 0] -= stretch * (mean[0] - SIDE / 2)
        amounts[1, 0] = stretch * SIDE / 2
        grades.append(GridGrade(amounts))
    return grades


def by_ridges(
    clouds: Sequence[GridPlaces],
    start: Sequence[GridGrade],
    radii: Sequence[float],
    basis: NDArray[np.float32] = ANY_GRADE,
) -> list[GridGrade]:
    """The grades that bring the histograms' ridges together, whatever their heights.

    This is Lucas-Kanade image registration, of each histogram to the mean of the others. It looks
    at ridges of each of the `radii` in turn, in cells, and moves only along the `basis`.
    """
    terms = [terms_at(cloud) for cloud in clouds]
    amounts = np.stack([grade.amounts for grade in start])
    for radius in radii:
        for _ in range(STEPS_A_RADIUS):
            moved = [
                cloud + its_terms @ grade
                for cloud, its_terms, grade in zip(clouds, terms, amounts, strict=True)
            ]
            steps = steps_for([ridges(cloud, radius) for cloud in moved], amounts, basis)
            amounts += steps
            amounts -= amounts.mean(0)
    return list(map(GridGrade, amounts))


def steps_for(
    volumes: Sequence[Volume], amounts: NDArray[np.float32], basis: NDArray[np.float32]
) -> NDArray[np.float32]:
    """A damped Gauss-Newton step for each grade, which is also drawn toward no change."""
    count, side, total = len(volumes), len(volumes[0]), sum(volumes[1:], volumes[0])
    is_ridge = np.zeros(total.shape, bool)
    is_ridge[INNER] = total[INNER] > FAINTEST_RIDGE * total.max()
    cells = np.flatnonzero(is_ridge)
    cells = cells[:: max(1, len(cells) // MOST_CELLS)]
    places = np.stack(np.unravel_index(cells, total.shape), 1) * (SIDE / side)
    terms, steps = terms_at(places.astype(np.float32)), np.zeros_like(amounts)
    # Each cell, then its next neighbor along each axis, and then its previous one.
    strides = np.array([side**2, side, 1])
    around = cells + np.concatenate([[0], strides, -strides])[:, None]
    total = total.take(around)
    for number, volume in enumerate(volumes):
        if count == 2 and number == 1:  # The second of two mirrors the first.
            steps[1] = -steps[0]
            break
        heights = volume.take(around)
        others = (total - heights) / (count - 1)
        both = (heights + others) / 2
        slopes = (both[1:4] - both[4:]) * (side / SIDE / 2)
        jacobian = (terms.T[:, None] * slopes).reshape(-1, len(cells)).T
        normal = jacobian.T @ jacobian
        typical = np.trace(normal) / len(normal) + 1e-12
        pull = jacobian.T @ (heights - others)[0] - typical * (STIFFNESS * amounts[number]).ravel()
        normal += typical * np.diag(STIFFNESS.ravel() + DAMPING)
        along_basis = np.linalg.solve(basis.T @ normal @ basis, basis.T @ pull)
        steps[number] = (basis @ along_basis).reshape(-1, 3)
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
            np.sort(cloud[:, ::3])[:, (QUANTILES * (cloud.shape[1] // 3)).astype(int)]
            for cloud in turned
        ]
        targets = np.mean(knots, 0)
        for number, sources in enumerate(knots):
            moves = [
                np.interp(turned[number][axis], sources[axis], targets[axis] - sources[axis])
                for axis in range(3)
            ]
            moved[number] = moved[number] + (axes @ np.array(moves, np.float32)).T
    return moved

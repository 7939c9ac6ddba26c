"""Moves a large set's target from the barycenter of a few of its palettes to that of them all.

Some palettes *vote* in full, in rounds: each is matched to the target so far, and the target moves
to the weighted mean of the inverse maps. The others count through their means and covariances,
which are most of what sets one sample of a set apart from another, and cost no fit.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS
from palette_bary.color.palette import Palette, fewer
from palette_bary.fitting.palettes import palette_from
from palette_bary.fitting.settings import EFFORTS, FitSettings
from palette_bary.fitting.to_target import train_pairs

THIN = 0.06  # A cloud is flat along an axis on which it has under this share of its spread.
MOMENT_COLORS = 1 << 12  # How many of a palette's give its mean and covariance.
LEAST_VARIANCE = (1 / LEVELS) ** 2  # Added along every axis, so that flat clouds invert.


class Votes(NamedTuple):
    """What a batch of palettes says about the target.

    Attributes:
        pull: The weighted sum of the moves that take each of the target's colors to the palettes.
        diverged: The numbers of the palettes that could not vote.
    """

    pull: NDArray[np.float64]  # So precise that it doesn't matter how the votes are batched.
    weight: float
    diverged: list[int]
    notes: set[str]


def vote(
    palettes: Sequence[Palette], weights: Sequence[float], target: Palette, settings: FitSettings
) -> Votes:
    budgets = [EFFORTS[settings.effort].vote] * len(palettes)
    pairs = list(zip(palettes, starting_points(palettes, target), strict=True))
    pull, total, diverged, notes = np.zeros(target.colors.shape), 0.0, [], set[str]()
    for number, trained in enumerate(train_pairs(pairs, budgets, settings)):
        if trained and not trained.networks.maps:
            diverged.append(number)
            continue
        total += weights[number]
        if trained:
            reached = trained.networks.backward(pairs[number][1].in_full.colors)
            pull += np.float64(weights[number]) * (reached - target.in_full.colors)
            notes.update(trained.networks.notes)
    return Votes(pull, total, diverged, notes)


def starting_points(palettes: Sequence[Palette], target: Palette) -> list[Palette]:
    """The target, or for a palette that is thick where the target is flat, a thickened one.

    No map spreads a line of grays into colors. Without this, a set whose first images are gray
    could never gain the color of the others.
    """
    variances, axes = np.linalg.eigh(np.cov(target.colors[::16].T))
    thickness = THIN * variances.mean() ** 0.5
    flat_axes = axes[:, variances < (thickness / 2) ** 2]
    if not flat_axes.size:
        return [target] * len(palettes)
    noise = np.random.default_rng(0).normal(0, thickness, (len(target.colors), flat_axes.shape[1]))
    offsets = (noise @ flat_axes.T).astype(np.float32)
    thickened = Palette(target.in_full.colors + offsets)
    return [
        thickened if (palette.colors[::16] @ flat_axes).std(0).max() > thickness else target
        for palette in palettes
    ]


def after_round(target: Palette, weight: float, votes: Iterable[Votes]) -> tuple[Palette, float]:
    """The new target, and the weight behind it. `weight` is that behind the old one."""
    pull = np.zeros(target.colors.shape)
    for batch in votes:
        pull += batch.pull
        weight += batch.weight
    colors = (target.in_full.colors + pull / weight).astype(np.float32)
    make = palette_from if target.undiscounted else Palette
    return make(colors, layout=target.layout), weight


class Moments(NamedTuple):
    """A palette's mean (3,) and covariance (3, 3)."""

    mean: NDArray[np.float64]
    covariance: NDArray[np.float64]


def moments_of(palette: Palette) -> Moments:
    colors = fewer(palette.colors, MOMENT_COLORS).T.astype(np.float64)
    return Moments(colors.mean(1), np.cov(colors))


def stacked(moments: Sequence[Moments]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The means (N, 3) and covariances (N, 3, 3)."""
    means = np.array([entry.mean for entry in moments])
    covariances = np.array([entry.covariance for entry in moments])
    return means, covariances + LEAST_VARIANCE * np.eye(3)


def spread_of_means(moments: Sequence[Moments]) -> float:
    """The RMS distance of the palettes' mean colors from the mean of those, in levels."""
    means, _ = stacked(moments)
    return float(means.var(0).sum() ** 0.5 * LEVELS)


def corrected(
    target: Palette,
    moments: Sequence[Moments],
    voted_weights: Sequence[float],
    true_weights: Sequence[float],
) -> Palette:
    """The target, under the map between the Gaussian barycenters with these two weightings."""
    import torch

    from palette_bary.transport import gaussian

    means, covariances = stacked(moments)
    shares = [np.divide(weights, sum(weights)) for weights in (voted_weights, true_weights)]
    old, new = (
        gaussian.barycenter_covariance(torch.from_numpy(covariances), torch.from_numpy(share))
        for share in shares
    )
    stretch = gaussian.linear_map(old, new).numpy()
    colors = (target.colors - shares[0] @ means) @ stretch + shares[1] @ means
    return Palette(colors.astype(np.float32))

"""Fits each palette onto a palette that stays put."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.clipping import piles_correspond
from palette_bary.color.palette import Palette
from palette_bary.color.scales import scales_for
from palette_bary.fitting.fit import Fit, Trained, fit_from
from palette_bary.fitting.natural.clouds import comparable
from palette_bary.fitting.networks import Networks, train_to_target
from palette_bary.fitting.settings import EFFORTS, FitSettings
from palette_bary.transport.settings import Solver

Pair = tuple[Palette, Palette]
"""A palette and its target."""


def fit_to_targets(pairs: Sequence[Pair], settings: FitSettings) -> list[Fit]:
    """No fit depends on the other pairs."""
    solver = EFFORTS[settings.effort]
    # A target is reached in fewer steps than a barycenter, which moves.
    solver = replace(solver, steps=max(EFFORTS["fast"].steps, solver.steps * 3 // 4))
    pairs = [in_full_if_alike(*pair) for pair in pairs]
    return [
        fit_from(trained, palette) if trained else Fit(goal=target, converged=True)
        for (palette, target), trained in zip(
            pairs, train_pairs(pairs, solver, settings), strict=True
        )
    ]


def in_full_if_alike(palette: Palette, target: Palette) -> Pair:
    in_full = palette.in_full, target.in_full
    is_discounted = in_full != (palette, target)
    if is_discounted and piles_correspond(*(own.scaled()[::4] for own in in_full)):
        return in_full
    return palette, target


def train_pairs(
    pairs: Sequence[Pair], solver: Solver, settings: FitSettings
) -> list[Trained | None]:
    """None for a palette that equals its target. Those with one target are trained as a batch."""
    batches: dict[tuple[Palette, tuple[float, float]], list[int]] = defaultdict(list)
    for number, (palette, target) in enumerate(pairs):
        if not np.array_equal(palette.colors, target.colors):
            batches[target, scales_for(palette.full_scale, target.full_scale)].append(number)
    trained: dict[int, Trained] = {}
    for (target, scales), numbers in batches.items():
        clouds = [pairs[number][0].scaled(scales[0]) for number in numbers]
        results = train_clouds(clouds, target.scaled(scales[1]), solver, settings)
        for number, (networks, cloud, goal) in zip(numbers, results, strict=True):
            trained[number] = Trained(networks, cloud, goal, scales)
    return [trained.get(number) for number in range(len(pairs))]


def train_clouds(
    clouds: Sequence[Colors], target: Colors, solver: Solver, settings: FitSettings
) -> list[tuple[Networks, Colors, Colors]]:
    """Each cloud's networks, and the two clouds that they were trained between."""
    if not settings.natural:
        batch = train_to_target(clouds, target, solver, settings)
        return [(networks, cloud, target) for networks, cloud in zip(batch, clouds, strict=True)]
    results = []
    for cloud in clouds:  # Each one gets a goal of its own, so they make no batch.
        (stand_in, goal), slope = comparable([cloud, target], settings.max_slope)
        (networks,) = train_to_target([stand_in], goal, solver, replace(settings, max_slope=slope))
        results.append((networks, stand_in, goal))
    return results

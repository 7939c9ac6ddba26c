"""Fits each palette onto a palette that stays put."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.palette import Palette
from palette_bary.color.scales import scales_for
from palette_bary.fitting.fit import Fit, fit_from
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
    fits = []
    for (palette, target), networks in zip(
        pairs, train_pairs(pairs, solver, settings), strict=True
    ):
        if networks:
            scales = scales_for(palette.full_scale, target.full_scale)
            fits.append(fit_from(networks, palette.scaled(scales[0]), target, scales))
        else:
            fits.append(Fit(goal=target, converged=True))
    return fits


def train_pairs(
    pairs: Sequence[Pair], solver: Solver, settings: FitSettings
) -> list[Networks | None]:
    """None for a palette that equals its target. Those with one target are trained as a batch."""
    batches: dict[tuple[Palette, tuple[float, float]], list[int]] = defaultdict(list)
    for number, (palette, target) in enumerate(pairs):
        if not np.array_equal(palette.colors, target.colors):
            batches[target, scales_for(palette.full_scale, target.full_scale)].append(number)
    trained: dict[int, Networks] = {}
    for (target, (old_scale, new_scale)), numbers in batches.items():
        clouds = [pairs[number][0].scaled(old_scale) for number in numbers]
        networks = train_to_target(clouds, target.scaled(new_scale), solver, settings)
        trained.update(zip(numbers, networks, strict=True))
    return [trained.get(number) for number in range(len(pairs))]

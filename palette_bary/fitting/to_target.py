"""Fits each palette onto a palette that stays put."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.clipping import piles_correspond
from palette_bary.color.palette import Palette
from palette_bary.color.scales import scales_for
from palette_bary.fitting.fit import Fit, Trained, fit_from
from palette_bary.fitting.natural.clouds import comparable
from palette_bary.fitting.networks import train_to_target
from palette_bary.fitting.settings import EFFORTS, Budget, FitSettings

Pair = tuple[Palette, Palette]
"""A palette and its target."""

Scales = tuple[float, float]


def fit_to_targets(pairs: Sequence[Pair], settings: FitSettings) -> list[Fit]:
    """No fit depends on the other pairs."""
    budgets = [EFFORTS[settings.effort].for_image(palette.pixels) for palette, _ in pairs]
    pairs = [in_full_if_alike(*pair) for pair in pairs]
    results = train_pairs(pairs, budgets, settings)
    return [
        fit_from(trained, palette, budget.lut_size) if trained else Fit(goal=target, converged=True)
        for (palette, target), budget, trained in zip(pairs, budgets, results, strict=True)
    ]


def in_full_if_alike(palette: Palette, target: Palette) -> Pair:
    in_full = palette.in_full, target.in_full
    is_discounted = in_full != (palette, target)
    if is_discounted and piles_correspond(*(own.scaled()[::4] for own in in_full)):
        return in_full
    return palette, target


def train_pairs(
    pairs: Sequence[Pair], budgets: Sequence[Budget], settings: FitSettings
) -> list[Trained | None]:
    """None for a palette that equals its target. Those that are set up alike make a batch."""
    batches: dict[tuple[Palette, Scales, Budget], list[int]] = defaultdict(list)
    for number, (palette, target) in enumerate(pairs):
        if not np.array_equal(palette.colors, target.colors):
            scales = scales_for(palette.full_scale, target.full_scale)
            batches[target, scales, budgets[number]].append(number)
    trained: dict[int, Trained] = {}
    for (target, scales, budget), numbers in batches.items():
        palettes = {number: pairs[number][0] for number in numbers}
        if settings.natural:  # Each palette gets a goal of its own, so they make no batch.
            for number, palette in palettes.items():
                trained[number] = train_naturally((palette, target), scales, budget, settings)
        else:
            clouds = [palette.scaled(scales[0]) for palette in palettes.values()]
            batch = train_to_target(clouds, target.scaled(scales[1]), budget, settings)
            for (number, palette), networks in zip(palettes.items(), batch, strict=True):
                trained[number] = Trained(networks, palette, target, scales)
    return [trained.get(number) for number in range(len(pairs))]


def train_naturally(pair: Pair, scales: Scales, budget: Budget, settings: FitSettings) -> Trained:
    palette, target = pair
    clouds = [palette.scaled(scales[0]), target.scaled(scales[1])]
    (cloud, goal), slope = comparable(clouds, settings.max_slope)
    (networks,) = train_to_target([cloud], goal, budget, replace(settings, max_slope=slope))
    return Trained(
        networks, Palette.unscaled(cloud, scales[0]), Palette.unscaled(goal, scales[1]), scales
    )

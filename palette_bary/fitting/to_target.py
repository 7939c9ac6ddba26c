"""Fits each palette onto a palette that stays put."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from palette_bary.color.clipping import piles_correspond
from palette_bary.color.palette import Palette
from palette_bary.fitting.fit import Fit, Trained, fit_from
from palette_bary.fitting.natural import fits as natural
from palette_bary.fitting.networks import train_to_target
from palette_bary.fitting.settings import EFFORTS, Budget, FitSettings

PaletteAndTarget = tuple[Palette, Palette]


def fit_to_targets(pairs: Sequence[PaletteAndTarget], settings: FitSettings) -> list[Fit]:
    """No fit depends on the other pairs."""
    budgets = [EFFORTS[settings.effort].for_image(palette.pixels) for palette, _ in pairs]
    pairs = [in_full_if_alike(*pair) for pair in pairs]
    results = train_pairs(pairs, budgets, settings)
    return [
        fit_from(trained, *pair, budget.lut_size)
        if trained
        else Fit(target=pair[1], converged=True)
        for pair, budget, trained in zip(pairs, budgets, results, strict=True)
    ]


def in_full_if_alike(palette: Palette, target: Palette) -> PaletteAndTarget:
    in_full = palette.in_full, target.in_full
    is_discounted = in_full != (palette, target)
    if is_discounted and piles_correspond(*(whole.colors[::4] for whole in in_full)):
        return in_full
    return palette, target


def train_pairs(
    pairs: Sequence[PaletteAndTarget], budgets: Sequence[Budget], settings: FitSettings
) -> list[Trained | None]:
    """None for a palette that equals its target. Those that are set up alike make a batch."""
    batches: dict[tuple[Palette, Budget], list[int]] = defaultdict(list)
    for number, (palette, target) in enumerate(pairs):
        if not np.array_equal(palette.colors, target.colors):
            batches[target, budgets[number]].append(number)
    trained: dict[int, Trained] = {}
    for (target, budget), numbers in batches.items():
        images = [pairs[number][0] for number in numbers]
        if settings.natural:
            batch = natural.to_target(images, target, budget, settings)
        else:
            clouds = [image.colors for image in images]
            batch = list(map(Trained, train_to_target(clouds, target.colors, budget, settings)))
        trained.update(zip(numbers, batch, strict=True))
    return [trained.get(number) for number in range(len(pairs))]

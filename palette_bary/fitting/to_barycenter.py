"""Fits a few palettes onto their barycenter, all at once."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import POINTS, Palette
from palette_bary.color.scales import scales_for
from palette_bary.errors import DivergenceError
from palette_bary.fitting.fit import Fit, Trained, fit_from
from palette_bary.fitting.natural.clouds import comparable
from palette_bary.fitting.networks import Networks, train_to_barycenter
from palette_bary.fitting.settings import Budget, FitSettings
from palette_bary.transport.ordering import thin

MOST_JOINT, JOINT_IN_A_LARGE_SET = 12, 8


def joint_count(palettes: int) -> int:
    """How many of a set's palettes to fit jointly."""
    return palettes if palettes <= MOST_JOINT else JOINT_IN_A_LARGE_SET


def fit_jointly(
    palettes: Sequence[Palette],
    weights: Sequence[float],
    budget: Budget,
    settings: FitSettings,
    on_step: Callable[[float], None] | None = None,
) -> tuple[list[Fit], Palette]:
    """Each palette's fit, and the barycenter.

    Equal palettes are merged and the rest sorted by content, so their order can't matter.
    """
    digests = [palette.digest for palette in palettes]
    distinct = dict(sorted(dict(zip(digests, palettes, strict=True)).items()))
    if len(distinct) == 1:
        return [Fit(goal=palettes[0], converged=True)] * len(palettes), palettes[0]
    totals = [
        math.fsum(weight for weight, own in zip(weights, digests, strict=True) if own == digest)
        for digest in distinct
    ]
    full_scale = max(palette.full_scale for palette in palettes)
    scales = [scales_for(palette.full_scale, full_scale) for palette in distinct.values()]
    clouds = [
        palette.scaled(own) for palette, (own, _) in zip(distinct.values(), scales, strict=True)
    ]
    stand_ins = clouds
    if settings.natural:
        stand_ins, slope = comparable(clouds, settings.max_slope)
        settings = replace(settings, max_slope=slope)
    try:
        networks, colors = train_to_barycenter(stand_ins, totals, budget, settings, on_step)
    except DivergenceError as error:
        at_fault = {list(distinct)[cloud] for cloud in error.clouds}
        numbers = [number for number, digest in enumerate(digests) if digest in at_fault]
        raise DivergenceError(clouds=numbers) from error
    fits, goal = {}, Palette.unscaled(colors, full_scale)
    for number, (digest, palette) in enumerate(distinct.items()):
        cloud = Palette.unscaled(stand_ins[number], scales[number][0])
        trained = Trained(networks[number], cloud, goal, scales[number])
        fits[digest] = fit_from(trained, palette, budget.lut_size)
    if settings.natural:
        colors = mixed_results(networks, clouds, totals)
    return [fits[digest] for digest in digests], Palette.unscaled(colors, full_scale)


def mixed_results(
    networks: Sequence[Networks], clouds: Sequence[Colors], weights: Sequence[float]
) -> Colors:
    """All the results' colors in their real amounts, so that a later image finds its own there."""
    counts = np.rint(np.divide(weights, sum(weights)) * POINTS).astype(int)
    parts = [
        own.forward(thin(cloud, count))
        for own, cloud, count in zip(networks, clouds, counts, strict=True)
        if count
    ]
    return thin(np.vstack(parts), POINTS)

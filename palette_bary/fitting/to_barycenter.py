"""Finds the barycenter of a set of palettes.

The first few are fitted jointly. Any others then *vote*, in rounds: each is matched to the center
so far, and the center moves to the weighted mean of all the inverse maps.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import POINTS, Palette
from palette_bary.color.scales import scales_for
from palette_bary.errors import DivergenceError
from palette_bary.fitting.fit import Fit, Trained, fit_from
from palette_bary.fitting.natural.clouds import comparable
from palette_bary.fitting.networks import Networks, train_to_barycenter
from palette_bary.fitting.settings import EFFORTS, FitSettings
from palette_bary.fitting.to_target import train_pairs
from palette_bary.transport.ordering import thin

MOST_JOINT, JOINT_IN_A_LARGE_SET = 12, 8
THIN = 0.06  # A cloud is flat along an axis on which it has under this share of its spread.


def joint_count(palettes: int) -> int:
    """How many of a set's palettes to fit jointly."""
    return palettes if palettes <= MOST_JOINT else JOINT_IN_A_LARGE_SET


def fit_jointly(
    palettes: Sequence[Palette],
    weights: Sequence[float],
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
        networks, colors = train_to_barycenter(
            stand_ins, totals, EFFORTS[settings.effort], settings, on_step
        )
    except DivergenceError as error:
        at_fault = {list(distinct)[cloud] for cloud in error.clouds}
        numbers = [number for number, digest in enumerate(digests) if digest in at_fault]
        raise DivergenceError(clouds=numbers) from error
    fits = {}
    for number, (digest, palette) in enumerate(distinct.items()):
        trained = Trained(networks[number], stand_ins[number], colors, scales[number])
        fits[digest] = fit_from(trained, palette)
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


class Votes(NamedTuple):
    """What a batch of palettes says about the center.

    Attributes:
        pull: The weighted sum of the moves that take each of the center's colors to the palettes.
        diverged: The numbers of the palettes that could not vote.
    """

    pull: Colors
    weight: float
    full_scale: float
    diverged: list[int]
    notes: set[str]


def vote(
    palettes: Sequence[Palette], weights: Sequence[float], center: Palette, settings: FitSettings
) -> Votes:
    # The maps' errors average out over the set, so a lighter fit will do.
    solver = EFFORTS["normal" if settings.effort == "best" else "fast"]
    pairs = list(zip(palettes, starting_points(palettes, center), strict=True))
    pull, total, diverged, notes = np.zeros_like(center.colors), 0.0, [], set[str]()
    for number, trained in enumerate(train_pairs(pairs, solver, settings)):
        if trained and not trained.networks.maps:
            diverged.append(number)
            continue
        total += weights[number]
        if trained:
            start, scale = pairs[number][1], trained.full_scales[1]
            reached = trained.networks.backward(start.scaled(scale)) * np.float32(scale)
            pull += np.float32(weights[number]) * (reached - center.colors)
            notes.update(trained.networks.notes)
    return Votes(pull, total, max(palette.full_scale for palette in palettes), diverged, notes)


def starting_points(palettes: Sequence[Palette], center: Palette) -> list[Palette]:
    """The center, or for a palette that is thick where the center is flat, a thickened one.

    No map spreads a line of grays into colors. Without this, a set whose first images are gray
    could never gain the color of the others.
    """
    variances, axes = np.linalg.eigh(np.cov(center.scaled()[::16].T))
    thickness = THIN * variances.mean() ** 0.5
    flat_axes = axes[:, variances < (thickness / 2) ** 2]
    if not flat_axes.size:
        return [center] * len(palettes)
    noise = np.random.default_rng(0).normal(0, thickness, (len(center.colors), flat_axes.shape[1]))
    offsets = (noise @ flat_axes.T * center.full_scale).astype(np.float32)
    thickened = Palette(center.colors + offsets, center.full_scale)
    return [
        thickened if (palette.scaled()[::16] @ flat_axes).std(0).max() > thickness else center
        for palette in palettes
    ]


def after_round(center: Palette, weight: float, votes: Iterable[Votes]) -> tuple[Palette, float]:
    """The new center, and the weight behind it. `weight` is that behind the old one."""
    pull, full_scale = np.zeros(center.colors.shape), center.full_scale
    for batch in votes:
        pull += batch.pull
        weight += batch.weight
        full_scale = max(full_scale, batch.full_scale)
    old_scale, _ = scales_for(center.full_scale, full_scale)
    colors = (center.colors + pull / weight) * (full_scale / old_scale)
    return Palette(colors.astype(np.float32), full_scale), weight

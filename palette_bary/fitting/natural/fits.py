"""Takes palettes through natural mode's steps, to their barycenter or to a target."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import POINTS, Palette, is_gray
from palette_bary.errors import DivergenceError
from palette_bary.fitting.fit import Trained
from palette_bary.fitting.found import Found
from palette_bary.fitting.natural.comparison import Comparison
from palette_bary.fitting.natural.finding import Finding, are_one_picture
from palette_bary.fitting.natural.histograms import evened_out
from palette_bary.fitting.networks import (
    Networks,
    train_on_pairs,
    train_to_barycenter,
    train_to_target,
)
from palette_bary.fitting.palettes import palette_from
from palette_bary.fitting.settings import Budget, FitSettings
from palette_bary.transport.ordering import thin
from palette_bary.transport.pairs import Pairs
from palette_bary.transport.settings import OnStep

BY_TRANSPORT = (Found.SAME_PICTURE, Found.DIFFERENT_THINGS)
# Between unlike images: the power of a color's density that is divided out, the slope at which
# stretching one subject into another's colors stops, and the share of the training that it gets.
EVENNESS, UNLIKE_SLOPE, UNLIKE_STEPS = 0.76, 1.8, 0.6


def stand_in(image: Palette, found: Found, keeps_grounds: bool) -> Colors:
    """The cloud that is transported in the image's place."""
    if found is Found.DIFFERENT_THINGS:
        return evened_out(image.colors[::2], EVENNESS, POINTS // 4)
    return image.colors if keeps_grounds else image.in_full.colors


def setup_for(found: Found, budget: Budget, settings: FitSettings) -> tuple[Budget, FitSettings]:
    """Between unlike images, a transport is only a rough guide, and a gentle one."""
    if found is not Found.DIFFERENT_THINGS:
        return budget, settings
    solver = replace(budget.solver, steps=int(budget.solver.steps * UNLIKE_STEPS), tolerance=0)
    slope = min(settings.max_slope, UNLIKE_SLOPE)
    return budget._replace(solver=solver), replace(settings, max_slope=slope)


def to_barycenter(
    images: Sequence[Palette],
    weights: Sequence[float],
    budget: Budget,
    settings: FitSettings,
    on_step: OnStep | None,
) -> tuple[list[Trained], Palette]:
    weights = np.divide(weights, sum(weights)).tolist()
    comparison = Comparison(images, weights, len(images), settings.found)
    for found in BY_TRANSPORT:
        if found in comparison.finding.shares:
            clouds = [stand_in(image, found, comparison.keeps_grounds) for image in images]
            setup = setup_for(found, budget, settings)
            networks, _ = train_to_barycenter(clouds, weights, *setup, on_step)
            for number, (fitted, cloud) in enumerate(zip(networks, clouds, strict=True)):
                comparison.take_transport(number, found, fitted, cloud)

    clouds, pairs = [image.colors for image in images], comparison.settle(budget.pairs)
    networks = train_on_pairs(pairs, clouds, all(map(is_gray, clouds)), budget, settings)
    if diverged := [number for number, fitted in enumerate(networks) if not fitted.maps]:
        raise DivergenceError(clouds=diverged)
    trained = [comparison.trained(fitted) for fitted in networks]
    return trained, mixed_results(networks, images, weights)


def mixed_results(
    networks: Sequence[Networks], images: Sequence[Palette], weights: Sequence[float]
) -> Palette:
    """All the results' colors in their real amounts, so that a later image finds its own there."""
    counts = np.rint(np.multiply(weights, POINTS)).astype(int)
    parts = [
        fitted.forward(thin(image.in_full.colors, count))
        for fitted, image, count in zip(networks, images, counts, strict=True)
        if count
    ]
    layout = images[0].layout if are_one_picture(images) else None
    return palette_from(np.vstack(parts), layout=layout)


def to_target(
    images: Sequence[Palette], target: Palette, budget: Budget, settings: FitSettings
) -> list[Trained]:
    tasks = (([image, target], [0, 1], 1, settings.found) for image in images)
    comparisons = list(settings.share_out(Comparison, tasks))
    batches: dict[tuple[Found, bool], list[Comparison]] = defaultdict(list)
    for comparison in comparisons:
        for found in BY_TRANSPORT:
            if found in comparison.finding.shares:
                batches[found, comparison.keeps_grounds].append(comparison)
    for (found, keeps_grounds), batch in batches.items():
        clouds = [stand_in(comparison.images[0], found, keeps_grounds) for comparison in batch]
        target_cloud = stand_in(target, found, keeps_grounds)
        networks = train_to_target(clouds, target_cloud, *setup_for(found, budget, settings))
        for comparison, fitted, cloud in zip(batch, networks, clouds, strict=True):
            comparison.take_transport(0, found, fitted, cloud)

    pairs = {}
    settled = settings.share_out(settled_alone, ((each, budget.pairs) for each in comparisons))
    for number, (finding, its_pairs) in enumerate(settled):
        comparisons[number].finding = finding
        if its_pairs:
            pairs[number] = its_pairs
    clouds = [images[number].colors for number in pairs]
    networks = train_on_pairs(
        list(pairs.values()), clouds, is_gray(target.colors), budget, settings
    )
    by_number = dict(zip(pairs, networks, strict=True))
    return [
        comparison.trained(by_number.get(number, Networks(None)))
        for number, comparison in enumerate(comparisons)
    ]


def settled_alone(comparison: Comparison, count: int) -> tuple[Finding, Pairs | None]:
    """The finding may change, and this may be another process. An image that fails has no pairs."""
    try:
        (pairs,) = comparison.settle(count)
    except DivergenceError:
        pairs = None
    return comparison.finding, pairs

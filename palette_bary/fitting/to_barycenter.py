"""Fits a few palettes onto their barycenter, all at once."""

import math
from collections.abc import Sequence
from itertools import compress

from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError
from palette_bary.fitting.fit import Fit, Trained, fit_from
from palette_bary.fitting.natural import fits as natural
from palette_bary.fitting.networks import train_to_barycenter
from palette_bary.fitting.settings import Budget, FitSettings
from palette_bary.transport.settings import OnStep

MOST_JOINT, JOINT_IN_A_LARGE_SET = 12, 8  # In a large set, the rest count by `voting`.


def joint_count(palettes: int) -> int:
    """How many of a set's palettes to fit jointly."""
    return palettes if palettes <= MOST_JOINT else JOINT_IN_A_LARGE_SET


def fit_jointly(
    palettes: Sequence[Palette],
    weights: Sequence[float],
    budget: Budget,
    settings: FitSettings,
    on_step: OnStep | None = None,
) -> tuple[list[Fit], Palette]:
    """Each palette's fit, and the barycenter.

    Equal palettes are merged and the rest sorted by content, so their order can't matter.
    """
    digests = [palette.digest for palette in palettes]
    distinct = dict(sorted(dict(zip(digests, palettes, strict=True)).items()))
    if len(distinct) == 1:
        return [Fit(target=palettes[0], converged=True)] * len(palettes), palettes[0]
    totals = []
    for digest in distinct:
        totals.append(math.fsum(compress(weights, [other == digest for other in digests])))
    images = list(distinct.values())
    try:
        if settings.natural:
            trained, barycenter = natural.to_barycenter(images, totals, budget, settings, on_step)
        else:  # The paper's barycenter, in which every image has as much of each color.
            clouds = [image.colors for image in images]
            networks, colors = train_to_barycenter(clouds, totals, budget, settings, on_step)
            trained, barycenter = list(map(Trained, networks)), Palette(colors)
    except DivergenceError as error:
        at_fault = {list(distinct)[cloud] for cloud in error.clouds}
        numbers = [number for number, digest in enumerate(digests) if digest in at_fault]
        raise DivergenceError(clouds=numbers) from error
    fits = {
        digest: fit_from(result, palette, barycenter, budget.lut_size)
        for result, (digest, palette) in zip(trained, distinct.items(), strict=True)
    }
    return [fits[digest] for digest in digests], barycenter

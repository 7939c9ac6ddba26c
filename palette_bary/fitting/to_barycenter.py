"""Fits a few palettes onto their barycenter, all at once."""

import math
from collections.abc import Callable, Sequence

from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError
from palette_bary.fitting.fit import Fit, fit_from
from palette_bary.fitting.modes import mode_of
from palette_bary.fitting.settings import Budget, FitSettings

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
        return [Fit(target=palettes[0], converged=True)] * len(palettes), palettes[0]
    totals = [
        math.fsum(weight for weight, own in zip(weights, digests, strict=True) if own == digest)
        for digest in distinct
    ]
    images = list(distinct.values())
    try:
        trained, center = mode_of(settings).to_barycenter(images, totals, budget, settings, on_step)
    except DivergenceError as error:
        at_fault = {list(distinct)[cloud] for cloud in error.clouds}
        numbers = [number for number, digest in enumerate(digests) if digest in at_fault]
        raise DivergenceError(clouds=numbers) from error
    fits = {
        digest: fit_from(own, palette, center, budget.lut_size)
        for own, (digest, palette) in zip(trained, distinct.items(), strict=True)
    }
    return [fits[digest] for digest in digests], center

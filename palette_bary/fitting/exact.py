"""`--exact`: the paper's barycenter, in which every image has as much of each color."""

from collections.abc import Sequence

from palette_bary.color.palette import Palette
from palette_bary.fitting.fit import Trained
from palette_bary.fitting.networks import train_to_barycenter, train_to_target
from palette_bary.fitting.settings import Budget, FitSettings
from palette_bary.transport.settings import OnStep


def to_barycenter(
    images: Sequence[Palette],
    weights: Sequence[float],
    budget: Budget,
    settings: FitSettings,
    on_step: OnStep | None,
) -> tuple[list[Trained], Palette]:
    clouds = [image.colors for image in images]
    networks, colors = train_to_barycenter(clouds, weights, budget, settings, on_step)
    return list(map(Trained, networks)), Palette(colors)


def to_target(
    images: Sequence[Palette], target: Palette, budget: Budget, settings: FitSettings
) -> list[Trained]:
    clouds = [image.colors for image in images]
    return list(map(Trained, train_to_target(clouds, target.colors, budget, settings)))

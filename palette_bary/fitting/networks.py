"""Runs the solver on clouds of colors that have white at 1. Gray ones are fitted in 1-D."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import LUMA, POINTS, fewer, is_gray
from palette_bary.errors import DivergenceError
from palette_bary.fitting.devices import within_memory
from palette_bary.fitting.settings import Budget, FitSettings
from palette_bary.transport.ordering import thin
from palette_bary.transport.pairs import Pairs
from palette_bary.transport.settings import OnStep

if TYPE_CHECKING:
    from palette_bary.transport.maps import CloudMaps
    from palette_bary.transport.result import Barycenter


@dataclass(frozen=True, eq=False)
class Networks:
    """From one cloud of colors to its target, and back.

    Attributes:
        maps: None if the fit diverged.
        through_gray: Whether the maps are of tones alone.
        keeps_tint: For those: a gray image's LUT has no reason to remove color.
        is_local: Whether they were trained only near the cloud's colors.
    """

    maps: CloudMaps | None
    converged: bool = False
    through_gray: bool = False
    keeps_tint: bool = False
    notes: tuple[str, ...] = ()
    is_local: bool = True

    def forward(self, colors: Colors) -> Colors:
        if not self.maps:
            raise DivergenceError()
        return self._on_colors(self.maps.forward, colors)

    def backward(self, colors: Colors) -> Colors:
        assert self.maps
        return self._on_colors(self.maps.backward, colors)

    def _on_colors(self, function: Callable[[Colors], Colors], colors: Colors) -> Colors:
        if not self.through_gray:
            return function(colors)
        old = tones(colors)
        return function(old) + (colors - old) * np.float32(self.keeps_tint)


def tones(colors: Colors) -> Colors:
    return (colors @ LUMA)[:, None]


def training_points(cloud: Colors, budget: Budget, gray: bool) -> Colors:
    colors = fewer(cloud, budget.points)
    return tones(colors) if gray else colors


def networks_of(result: Barycenter, clouds: Sequence[Colors], gray: bool) -> list[Networks]:
    """They are moved to the CPU, so that any worker can use them."""
    networks = []
    for fit, cloud in zip(result.clouds, clouds, strict=True):
        maps = None if fit.diverged else fit.maps_on("cpu")
        networks.append(Networks(maps, fit.converged, gray, gray and is_gray(cloud)))
    return networks


def train_to_barycenter(
    clouds: Sequence[Colors],
    weights: Sequence[float],
    budget: Budget,
    settings: FitSettings,
    on_step: OnStep | None = None,
) -> tuple[list[Networks], Colors]:
    """Each cloud's networks, and POINTS colors of the barycenter."""
    from palette_bary.transport.training import barycenter

    gray = all(map(is_gray, clouds))
    points = [training_points(cloud, budget, gray) for cloud in clouds]

    def train(_: object, device: str) -> list[tuple[list[Networks], Colors]]:
        result = barycenter(points, weights, settings.solver(budget.solver, device), on_step)
        return [(networks_of(result, clouds, gray), thin(result.sample(POINTS), POINTS))]

    # The clouds make one problem, which can't be split into batches.
    [(networks, colors)], notes = within_memory(train, [clouds], settings.device)
    networks = [replace(fitted, notes=notes) for fitted in networks]
    return networks, colors.repeat(3, 1) if gray else colors


def train_to_target(
    clouds: Sequence[Colors], target: Colors, budget: Budget, settings: FitSettings
) -> list[Networks]:
    """Each cloud's networks, which don't depend on the other clouds."""
    from palette_bary.transport.training import transport_to

    gray = is_gray(target)

    def train(batch: Sequence[Colors], device: str) -> list[Networks]:
        *points, target_points = (
            training_points(cloud, budget, gray) for cloud in (*batch, target)
        )
        try:
            result = transport_to(points, target_points, settings.solver(budget.solver, device))
        except DivergenceError:
            return [Networks(None)] * len(batch)
        return networks_of(result, batch, gray)

    networks, notes = within_memory(train, clouds, settings.device)
    return [replace(fitted, notes=notes) for fitted in networks]


def train_on_pairs(
    problems: Sequence[Pairs],
    clouds: Sequence[Colors],
    gray: bool,
    budget: Budget,
    settings: FitSettings,
) -> list[Networks]:
    """For each of the clouds: some colors, where they should go, and how much each counts."""
    from palette_bary.transport.methods.default.regression import PairFit, regress

    def train(batch: Sequence[Pairs], device: str) -> list[PairFit]:
        return regress(batch, settings.solver(budget.refit, device))

    pairs = [
        Pairs(tones(old), tones(new), masses) if gray else Pairs(old, new, masses)
        for old, new, masses in problems
    ]
    if not pairs:
        return []
    fits, notes = within_memory(train, pairs, settings.device)
    return [
        Networks(maps, converged, gray, gray and is_gray(cloud), notes, False)
        for (maps, converged), cloud in zip(fits, clouds, strict=True)
    ]

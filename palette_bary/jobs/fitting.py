"""Fits maps between palettes. torch is imported only when a function here needs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from palette_bary.color.arrays import LEVELS, ColorMap, Colors
from palette_bary.color.extension import extended
from palette_bary.color.palette import LUMA, POINTS, is_gray
from palette_bary.jobs.options import Options
from palette_bary.transport.ordering import thin
from palette_bary.transport.settings import Anchor, DefaultMethod, Solver

if TYPE_CHECKING:
    from palette_bary.transport.result import Barycenter

EFFORTS = {
    "fast": Solver(
        DefaultMethod(groups=6, units=6, newton_steps=1),
        steps=44,
        batch=512,
        tolerance=1.5 / LEVELS,
    ),
    "normal": Solver(
        DefaultMethod(groups=8, units=8, newton_steps=1),
        steps=160,
        batch=1024,
        tolerance=0.75 / LEVELS,
    ),
    "best": Solver(DefaultMethod(groups=12, units=8), steps=640, batch=1536),
}


@dataclass(frozen=True)
class Maps:
    """From one palette to the center, and back. `forward` is None if it is there already."""

    forward: ColorMap | None
    backward: ColorMap | None = None
    converged: bool = True
    palette: Colors | None = None  # Where `forward` is sound. None if it is sound everywhere.

    def over_all_colors(self) -> ColorMap | None:
        if self.forward is None or self.palette is None:
            return self.forward
        return extended(self.forward, self.palette)


def solver_for(options: Options, base: Solver | None = None) -> Solver:
    base = base or EFFORTS[options.effort]
    assert isinstance(base.method, DefaultMethod)
    method = replace(base.method, max_slope=options.max_slope)
    return replace(base, method=method, anchor=Anchor(), seed=options.seed, device=options.device)


def matching_solver(options: Options) -> Solver:
    """A target that stays put is reached in fewer steps than a barycenter, which moves."""
    solver = solver_for(options)
    return replace(solver, steps=max(EFFORTS["fast"].steps, solver.steps * 3 // 4))


def device_of(options: Options) -> tuple[str, int]:
    """The device's name, and how many images to fit on it at once."""
    from palette_bary.transport import devices

    device = devices.resolve(options.device)
    return str(device), devices.clouds_at_once(device)


def tones(colors: Colors) -> Colors:
    return (colors @ LUMA)[:, None]


def through_gray(function: ColorMap, keeps_tint: bool, colors: Colors) -> Colors:
    """A map of tones as a map of colors. A gray image's LUT has no reason to remove color."""
    old = tones(colors)
    return function(old) + (colors - old) * np.float32(keeps_tint)


def maps_of(fit: "Barycenter", index: int, palette: Colors, gray: bool) -> Maps:
    forward: ColorMap = partial(fit.to_barycenter, index)
    backward: ColorMap = partial(fit.from_barycenter, index)
    if gray:
        forward, backward = (
            partial(through_gray, way, is_gray(palette)) for way in (forward, backward)
        )
    return Maps(forward, backward, fit.converged, None if gray else palette)


def fit_average(
    palettes: Sequence[Colors],
    weights: Sequence[float],
    solver: Solver,
    on_step: Callable[[float], None] | None = None,
) -> tuple[list[Maps], Colors]:
    """Each palette's maps, and the barycenter. Gray sets are fitted on the gray axis alone."""
    from palette_bary.transport.training import barycenter

    if len(palettes) == 1:
        return [Maps(None)], palettes[0]
    gray = all(map(is_gray, palettes))
    fit = barycenter(
        [tones(palette) if gray else palette for palette in palettes], weights, solver, on_step
    )
    center = thin(fit.sample(POINTS), POINTS)
    maps = [maps_of(fit, index, palette, gray) for index, palette in enumerate(palettes)]
    return maps, center.repeat(3, 1) if gray else center


def fit_matches(palettes: Sequence[Colors], target: Colors, solver: Solver) -> list[Maps]:
    """Each palette's maps onto the target, which don't depend on the other palettes."""
    from palette_bary.transport.devices import resolve
    from palette_bary.transport.training import transport_to

    maps = [Maps(None)] * len(palettes)
    if moving := [
        index for index, palette in enumerate(palettes) if not np.array_equal(palette, target)
    ]:
        gray = is_gray(target)
        *clouds, goal = (
            tones(colors) if gray else colors
            for colors in (*(palettes[index] for index in moving), target)
        )
        if resolve(solver.device).type != "cpu":
            # Stopping early is decided for a whole batch, which would tie its images together.
            solver = replace(solver, tolerance=0)
        fit = transport_to(clouds, goal, solver)
        for number, index in enumerate(moving):
            maps[index] = maps_of(fit, number, palettes[index], gray)
    return maps

"""What a fitter returns for one palette."""

from dataclasses import dataclass
from typing import NamedTuple

from palette_bary.color.arrays import Colors
from palette_bary.color.fitted_map import FittedMap
from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError
from palette_bary.fitting.networks import Networks


@dataclass(frozen=True, eq=False)
class Fit:
    """One palette's fit.

    Attributes:
        color_map: None if the colors are to stay as they are, or if there is an `error`.
        goal: The palette that the map aims at.
        palette: What the map was fitted on, which may differ in its amounts from what was given.
        converged: None if there was nothing to train.
    """

    color_map: FittedMap | None = None
    goal: Palette | None = None
    palette: Palette | None = None
    converged: bool | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()


class Trained(NamedTuple):
    """Networks, and the two clouds that they were trained between, with white at 1."""

    networks: Networks
    cloud: Colors
    goal: Colors
    full_scales: tuple[float, float]


def fit_from(trained: Trained, palette: Palette) -> Fit:
    networks, cloud, goal, (old_scale, new_scale) = trained
    if not networks.maps:
        return Fit(converged=False, error=str(DivergenceError()))
    is_local = not networks.through_gray
    return Fit(
        FittedMap(networks.forward, palette.scaled(old_scale), is_local, trained.full_scales),
        Palette.unscaled(goal, new_scale),
        Palette.unscaled(cloud, old_scale),
        networks.converged,
        notes=networks.notes,
    )

"""What a fitter returns for one palette."""

from dataclasses import dataclass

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
        converged: None if there was nothing to train.
    """

    color_map: FittedMap | None = None
    goal: Palette | None = None
    converged: bool | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()


def fit_from(
    networks: Networks, colors: Colors, goal: Palette, full_scales: tuple[float, float]
) -> Fit:
    if not networks.maps:
        return Fit(converged=False, error=str(DivergenceError()))
    color_map = FittedMap(networks.forward, colors, not networks.through_gray, full_scales)
    return Fit(color_map, goal, networks.converged, notes=networks.notes)

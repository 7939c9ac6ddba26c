"""What a fitter returns for one palette."""

from dataclasses import dataclass
from typing import NamedTuple

from palette_bary.color.fitted_map import FINE_LUT, FittedMap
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
    """Networks, and the two palettes that they were trained between."""

    networks: Networks
    cloud: Palette
    goal: Palette
    full_scales: tuple[float, float]


def fit_from(trained: Trained, palette: Palette, lut_size: int) -> Fit:
    networks, cloud, goal, (old_scale, _) = trained
    if not networks.maps:
        return Fit(converged=False, error=str(DivergenceError()))
    colors, is_local = palette.scaled(old_scale), not networks.through_gray
    lut_size = lut_size if is_local else FINE_LUT  # A map of tones is cheap to bake.
    return Fit(
        FittedMap(networks.forward, colors, is_local, trained.full_scales, lut_size=lut_size),
        goal,
        cloud,
        networks.converged,
        notes=networks.notes,
    )

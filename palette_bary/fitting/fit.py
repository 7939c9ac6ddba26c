"""What a fitter returns for one palette."""

from dataclasses import dataclass
from typing import NamedTuple

from palette_bary.color.fitted_map import FINE_LUT, FittedMap
from palette_bary.color.lut import Lut
from palette_bary.color.palette import Palette
from palette_bary.errors import DivergenceError
from palette_bary.fitting.found import Found
from palette_bary.fitting.networks import Networks


@dataclass(frozen=True, eq=False)
class Fit:
    """One palette's fit.

    Attributes:
        color_map: None if the colors are to stay as they are, or if there is an `error`. A LUT
            is for the values that a file stores.
        target: The palette that the map aims at.
        palette: What is compared with the target, which may have its clipped pixels in full.
        converged: None if there was nothing to train.
        found: In natural mode, what the image has in common with the others.
    """

    color_map: FittedMap | Lut | None = None
    target: Palette | None = None
    palette: Palette | None = None
    converged: bool | None = None
    error: str | None = None
    notes: tuple[str, ...] = ()
    found: Found | None = None


class Trained(NamedTuple):
    """An image's networks, and in natural mode what they rest on."""

    networks: Networks
    found: Found | None = None


def fit_from(trained: Trained, palette: Palette, target: Palette, lut_size: int) -> Fit:
    networks = trained.networks
    if not networks.maps:
        return Fit(converged=False, error=str(DivergenceError()))
    is_local = networks.is_local and not networks.through_gray
    if networks.through_gray:  # A map of tones is cheap to bake.
        lut_size = FINE_LUT
    color_map = FittedMap(
        networks.forward, palette.colors, is_local, lut_size=lut_size, inverse=networks.backward
    )
    return Fit(
        color_map, target, palette, networks.converged, notes=networks.notes, found=trained.found
    )

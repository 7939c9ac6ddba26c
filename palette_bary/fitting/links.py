"""The color change between two neighboring frames, judged by the scene that they share."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color import agreement, scene
from palette_bary.color.arrays import Colors
from palette_bary.color.lut import Lut, grid
from palette_bary.color.palette import POINTS, is_gray
from palette_bary.color.sampling import reweighted
from palette_bary.fitting.networks import train_to_target
from palette_bary.fitting.settings import FitSettings
from palette_bary.transport.ordering import thin
from palette_bary.transport.settings import DefaultMethod, Solver

# Few units make a stiff map, which follows exposure and white balance but not single objects.
SOLVERS = {
    "fast": Solver(DefaultMethod(groups=1, units=4, newton_steps=1), steps=24, batch=512),
    "normal": Solver(DefaultMethod(groups=2, units=4, newton_steps=1), steps=60, batch=512),
    "best": Solver(DefaultMethod(groups=3, units=4, newton_steps=1), steps=160, batch=1024),
}
LOW, HIGH = -0.25, 1.25
NODES = LOW + (HIGH - LOW) * grid(25)
# A cut is a new layout together with a palette that is this many levels away.
CUT_LIKENESS, CUT_DISTANCE = 0.5, 20.0


class Frame(NamedTuple):
    """A frame's colors on the lattice of `scene`, as displayed, and how much each one counts."""

    number: int
    colors: Colors
    weights: NDArray[np.float32]
    full_scale: float


@dataclass(frozen=True, eq=False)
class Shift:
    """A color map, given by how far it moves each of the NODES. Both have white at `full_scale`."""

    moves: Colors
    full_scale: float = 1.0

    def __call__(self, colors: Colors) -> Colors:
        return colors + self._table(colors)

    @cached_property
    def _table(self) -> Lut:
        span = (LOW * self.full_scale,) * 3, (HIGH * self.full_scale,) * 3
        return Lut(self.moves * np.float32(self.full_scale), span)


class Link(NamedTuple):
    """From the usable frame before to frame `number`, and back. There are no shifts at a cut."""

    number: int
    shifts: tuple[Shift, Shift] | None = None
    full_scale: float = 1.0
    notes: tuple[str, ...] = ()


def fit_link(before: Frame | None, frame: Frame, settings: FitSettings) -> Link:
    cut = Link(frame.number, None, frame.full_scale)
    if before is None:
        return cut
    full_scale = max(before.full_scale, frame.full_scale)
    lattices = [own.colors / np.float32(full_scale) for own in (before, frame)]
    shared, likeness = scene.overlap(*lattices)
    weights = (np.minimum(before.weights, frame.weights) * shared).ravel()
    if not weights.any():
        return cut
    old, new = (thin(reweighted(colors.reshape(-1, 3), weights), POINTS) for colors in lattices)
    jump = agreement.distance(agreement.signature(old[::4]), agreement.signature(new[::4]))
    if is_gray(old) != is_gray(new) or (likeness < CUT_LIKENESS and jump > CUT_DISTANCE):
        return cut
    if np.array_equal(old, new):
        still = Shift(np.zeros_like(NODES))
        return Link(frame.number, (still, still), full_scale)
    (networks,) = train_to_target([old], new, SOLVERS[settings.effort], settings)
    if not networks.maps:
        return cut
    forth, back = (
        Shift(way(NODES.reshape(-1, 3)).reshape(NODES.shape) - NODES, full_scale)
        for way in (networks.forward, networks.backward)
    )
    return Link(frame.number, (forth, back), full_scale, networks.notes)

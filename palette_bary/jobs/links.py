"""The color change between two neighboring frames, judged by the scene that they share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color import agreement, palette, scene
from palette_bary.color.arrays import ColorMap, Colors, to_unit
from palette_bary.color.look import free_share
from palette_bary.color.lut import Lut, grid
from palette_bary.errors import DivergenceError, FileError
from palette_bary.jobs import fitting
from palette_bary.jobs.items import Item
from palette_bary.jobs.options import Options
from palette_bary.jobs.sampling import sample_mask_of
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


class Glance(NamedTuple):
    """A frame's colors on the lattice, as displayed, and how much each one counts."""

    colors: Colors
    votes: NDArray[np.float32]


class Link(NamedTuple):
    """The moves at NODES from the frame before to frame `number`, and back. None at a cut."""

    number: int
    moves: tuple[Colors, Colors] | None = None


def shifter(moves: Colors) -> ColorMap:
    table = Lut(moves, ((LOW,) * 3, (HIGH,) * 3))
    return lambda colors: colors + table(colors)


def glance_at(item: Item, options: Options) -> Glance | None:
    """None for a frame that can't be used. The reason is reported when it is recolored."""
    try:
        picture = item.load()
        mask = sample_mask_of(item, picture)
    except FileError:
        return None
    pixels = to_unit(scene.lattice(picture.upright(picture.frames[0])))
    colors = picture.space.to_working(picture.color(pixels))
    votes = free_share(colors, options.keep) * (pixels[..., -1] if picture.has_alpha else 1)
    if mask is not None:
        votes *= to_unit(scene.lattice(picture.upright(mask)))
    return (
        Glance(colors, votes)
        if votes.any() and not palette.is_one_color(colors[votes > 0])
        else None
    )


def fit_link(number: int, before: Glance | None, frame: Glance, options: Options) -> Link:
    if before is None:
        return Link(number)
    shared, likeness = scene.overlap(before.colors, frame.colors)
    votes = (np.minimum(before.votes, frame.votes) * shared).ravel()
    if not votes.any():
        return Link(number)
    old, new = (
        thin(palette.reweighted(glance.colors.reshape(-1, 3), votes), palette.POINTS)
        for glance in (before, frame)
    )
    jump = agreement.distance(agreement.signature(old[::4]), agreement.signature(new[::4]))
    if palette.is_gray(old) != palette.is_gray(new) or (
        likeness < CUT_LIKENESS and jump > CUT_DISTANCE
    ):
        return Link(number)
    try:
        (maps,) = fitting.fit_matches(
            [old], new, fitting.solver_for(options, SOLVERS[options.effort])
        )
    except DivergenceError:
        return Link(number)
    if not maps.forward or not maps.backward:
        return Link(number, (np.zeros_like(NODES), np.zeros_like(NODES)))
    forth, back = (
        way(NODES.reshape(-1, 3)).reshape(NODES.shape) - NODES
        for way in (maps.forward, maps.backward)
    )
    return Link(number, (forth, back))

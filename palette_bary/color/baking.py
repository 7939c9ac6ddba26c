"""Bakes a map on the working space into one LUT on a file's own values."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.color.extension import extended
from palette_bary.color.fitted_map import FINE_LUT, FittedMap
from palette_bary.color.look import Look
from palette_bary.color.lut import Lut, grid
from palette_bary.color.scales import FULL_RANGE, Scale
from palette_bary.color.spaces import ColorSpace

SHAPER_GAMMA = 2.4  # Spreads a linear space's nodes as evenly for the eye as sRGB's are.
KEPT_MAPS = 16  # Evaluated ones, of up to 3 MB, so that another strength costs only a blend.
# Nodes may overshoot by a cell's worth, since a clip that is baked in bends the cells next to it.
OVERSHOOT = 0.07


@lru_cache(4)
def nodes_of(space: ColorSpace, size: int) -> tuple[Colors | None, Colors, Colors]:
    """The shaper curves if the space needs them, the nodes' colors, and their round-trip error."""
    curves, stored = None, grid(size)
    if space.is_linear:
        ramp = np.linspace(0, 1, 1 << 16, dtype=np.float32) ** (1 / SHAPER_GAMMA)
        curves, stored = ramp[:, None].repeat(3, 1), stored**SHAPER_GAMMA
    working = space.to_working(stored)
    return curves, working, space.from_working(working) - stored


def doubled(coarse: Colors) -> Colors:
    """Trilinear interpolation from n nodes per axis to 2n - 1."""
    fine = np.empty((*(2 * size - 1 for size in coarse.shape[:3]), 3), np.float32)
    fine[::2, ::2, ::2] = coarse
    fine[::2, ::2, 1::2] = (coarse[:, :, 1:] + coarse[:, :, :-1]) / 2
    fine[::2, 1::2] = (fine[::2, :-1:2] + fine[::2, 2::2]) / 2
    fine[1::2] = (fine[:-1:2] + fine[2::2]) / 2
    return fine


def nodes_near(places: Colors, size: int) -> NDArray[np.bool_]:
    """The corners of every cell that holds one of the places."""
    near = np.zeros((size,) * 3, bool)
    cells = np.floor(places * (size - 1)) @ np.array([size**2, size, 1], np.float32)
    near.ravel()[cells.astype(np.intp)] = True
    for axis in range(3):
        view = np.moveaxis(near, axis, 0)
        view[1:] |= view[:-1]
    return near


@lru_cache(KEPT_MAPS)
def new_colors(fitted: FittedMap, space: ColorSpace) -> Colors:
    """The map at the nodes: on a coarse grid, which is twice refined around the palette."""
    curves, old, _ = nodes_of(space, fitted.lut_size)
    places = space.from_working(fitted.colors).clip(0, 1)
    places = places if curves is None else places ** (1 / SHAPER_GAMMA)
    coarse = old[::4, ::4, ::4]
    nodes, refinements = [coarse.reshape(-1, 3)], []
    for level in (old[::2, ::2, ::2], old):
        exact = nodes_near(places, len(level))
        exact[::2, ::2, ::2] = False
        refinements.append(exact.nonzero())
        nodes.append(level[refinements[-1]])

    # One call for all of them, since a network's cost is mostly per call.
    colors = np.concatenate(nodes)
    mapped = extended(fitted, colors) if fitted.is_local else fitted.function(colors)
    moves, *finer = np.split(mapped - colors, np.cumsum([len(level) for level in nodes[:-1]]))
    moves = moves.reshape(coarse.shape)
    for indices, exact_moves in zip(refinements, finer, strict=True):
        moves = doubled(moves)
        moves[indices] = exact_moves
    return np.add(moves, old, out=moves)


def bake(fitted: FittedMap, look: Look, space: ColorSpace, scale: Scale = FULL_RANGE) -> Lut:
    curves, old, round_trip = nodes_of(space, fitted.lut_size)
    new = new_colors(fitted, space)
    old_scale, new_scale = scale.read, scale.written
    if old_scale != new_scale:
        old = old * np.float32(old_scale / new_scale)
    if look.only:
        # What the file can't hold must not count toward the lightness or the hue that is used.
        new = space.to_working(space.from_working(new).clip(0, 1))
    table = space.from_working(look.applied(old, new)) - round_trip
    if old_scale == new_scale == 1:
        return Lut(table.clip(-OVERSHOOT, 1 + OVERSHOOT), curves=curves)
    # The table spans only the data's range. That may be a guess, so nothing is clipped to it.
    table = table.clip(-OVERSHOOT) * np.float32(new_scale)
    return Lut(table, ((0.0,) * 3, (old_scale,) * 3), curves)


def bake_conversion(space: ColorSpace) -> Lut:
    """From the space's values to sRGB's."""
    curves, working, _ = nodes_of(space, FINE_LUT)
    return Lut(working, curves=curves)

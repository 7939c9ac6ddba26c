"""A rough account of how the light differs between two frames, which tells what has moved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, highest_channel, ramp
from palette_bary.fitting.in_time.cells import Cells, lengths, middle_of

SAMPLED, FEWEST = 600, 20  # About how many cells are fitted on, and how many it takes.
BLACK, WHITE = 3 / LEVELS, 252 / LEVELS  # What is beyond these in both frames hides its light.
# A misfit counts in full up to the first multiple of the typical one, and not from the second.
OUTLYING = (3.0, 6.0)
LEAST_MISFIT = 1.2 / LEVELS  # The typical one is taken as no less, or rounding would be an outlier.
DARK = 0.1  # Added to a brightness, since noise doesn't fade with the light as flicker does.
# How firmly a channel's offset, gain and bend are held at 0, against one cell's pull on them.
FIRMNESS = np.diag([2e-4, 1e-6, 2e-4])


class Relighting(NamedTuple):
    """`terms` is (3, 3): each channel's offset, each one's gain, and each one's bend."""

    terms: NDArray[np.float32]

    def __call__(self, colors: Colors) -> Colors:
        offsets, gains, bends = self.terms
        relit = colors + offsets + colors * (gains + bends * (1 - colors))
        return np.minimum(relit, np.maximum(colors, 1))


class Comparison(NamedTuple):
    """Of two frames on one grid.

    Attributes:
        relighting: From the first to the second.
        explained: The share of the second's layout that this explains, in the better two thirds.
        misfit: The typical one, for `trust_in`.
    """

    relighting: Relighting
    explained: float
    misfit: float

    def trust_in(self, old: Colors, relit: Colors, new: Colors) -> NDArray[np.float32]:
        """What was blown may have been any brighter, so it is no surprise if it stays bright."""
        gaps = new - relit
        gaps[(old > WHITE) & (gaps > 0)] = 0
        return trust_in(misfit_sizes(gaps, new), self.misfit)


def misfit_sizes(gaps: Colors, colors: Colors) -> NDArray[np.float32]:
    """For their brightness."""
    return lengths(gaps) / (lengths(colors) + np.float32(DARK))


def trust_in(misfits: NDArray[np.float32], typical: float) -> NDArray[np.float32]:
    """From 1 for a cell that only the light has changed, to 0 for a glint or a passerby."""
    return ramp(misfits / max(typical, LEAST_MISFIT), *OUTLYING[::-1])


def shows_light(first: Colors, second: Colors) -> NDArray[np.bool_]:
    """Black borders and blown skies don't, and would outvote the picture."""
    is_black = highest_channel(np.maximum(first, second)) < BLACK
    return ~is_black & (-highest_channel(-np.minimum(first, second)) < WHITE)


def compare(first: Cells, second: Cells) -> Comparison | None:
    """None if they share too little."""
    shared = np.flatnonzero(first.is_known & second.is_known)
    if len(shared) < FEWEST:
        return None
    old, new = (
        colors_of(cells, shared[:: len(shared) // SAMPLED | 1]) for cells in (first, second)
    )
    if (is_lit := shows_light(old, new)).sum() < FEWEST:  # A small subject in the dark.
        old, new = colors_of(first, shared), colors_of(second, shared)
        is_lit = shows_light(old, new)
    if is_lit.sum() >= FEWEST:
        old, new = old[is_lit], new[is_lit]
    relighting = relighting_between(old, new)
    gaps = relighting(old) - new
    explained = 1 - usual_square(gaps) / (usual_square(new - new.mean(0)) + LEAST_MISFIT**2)
    return Comparison(relighting, explained, middle_of(misfit_sizes(gaps, new)))


def colors_of(cells: Cells, numbers: NDArray[np.intp]) -> Colors:
    sums = cells.sums.reshape(-1, 4)[numbers]
    return sums[:, :3] / sums[:, 3:]


def relighting_between(old: Colors, new: Colors) -> Relighting:
    """From the median gain on, so that what has moved gets no foothold."""
    terms = np.zeros((3, 3), np.float32)
    terms[1] = np.sort((new - old) / np.maximum(old, BLACK), 0)[len(old) // 2]
    # Plain least squares would answer what it can't explain, such as shadows, with less contrast.
    rows, halfway = terms_at(old), terms_at((old + new) / 2)
    is_unblown = (np.maximum(old, new) < WHITE).T[:, None]
    for _ in range(2):
        misfits = misfit_sizes(Relighting(terms)(old) - new, new)
        weighted = halfway * (is_unblown * trust_in(misfits, middle_of(misfits)))
        products = weighted @ rows.swapaxes(1, 2) + len(old) * FIRMNESS
        solved = np.linalg.solve(products, weighted @ (new - old).T[..., None])
        terms = solved[..., 0].T.astype(np.float32)
    return Relighting(terms)


def terms_at(colors: Colors) -> NDArray[np.float64]:
    """(3, 3, count): what a unit of each term adds to each channel."""
    values = colors.T.astype(np.float64)
    return np.stack([np.ones_like(values), values, values * (1 - values)], 1)


def usual_square(values: Colors) -> float:
    return float(np.square(np.sort(lengths(values))[: 2 * len(values) // 3]).mean())

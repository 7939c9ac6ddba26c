"""Spots that two images share, and how to fit grades on them in spite of what moved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade, Matrix
from palette_bary.fitting.overlaps.views import Places

# A link with more scatter than this may just be far from fitted yet, so it counts no less.
LEAST_SCATTER, MOST_SCATTER = 0.7 / LEVELS, 6 / LEVELS
# A spot stops counting when its misfit is this many times the typical one, and visible.
OUTLIER, VISIBLE = 5.0, 8 / LEVELS
PLAINLY_MOVED = 8.0  # A spot has, if its gap for its brightness is so many times the median.
DARK = 0.1  # Added to that brightness, so that noise in the dark counts little.
BLOWN_WEIGHT = (LEVELS / 8) ** 2  # At most, as for a color that is known to within so many levels.
INDEPENDENT_SPOTS = 60  # Neighbors err alike, so more spots than this tell little more.


class Spots(NamedTuple):
    """The same things' colors and places, each (2, count, ...): in one image, and in the other.

    `is_blown` is laid out as the colors are, and is None if no channel of any spot is.
    `weight` is how many links these spots stand for.
    """

    colors: Colors
    places: Places
    is_blown: NDArray[np.bool_] | None = None
    weight: float = 1.0

    def where(self, keep: NDArray[np.bool_] | slice) -> Spots:
        is_blown = None if self.is_blown is None else self.is_blown[:, keep]
        return Spots(self.colors[:, keep], self.places[:, keep], is_blown, self.weight)

    def known(self, values: Colors) -> Colors:
        """These values for each spot and channel, but 0 where either image is blown."""
        return values if self.is_blown is None else values * ~self.is_blown.any(0)

    def gaps(self, first: Grade, second: Grade) -> Colors:
        return first.at(self.colors[0], self.places[0]) - second.at(self.colors[1], self.places[1])


def first_misfits(spots: Spots) -> Colors:
    """What is left of the gaps after the median gain, for weights before there is any grade."""
    first, second = spots.colors + np.float32(0.02)  # Or noise in the dark would set the ratio.
    gain = np.sqrt(np.sort(second / np.maximum(first, 1e-3), 0)[len(first) // 2].clip(0.05, 20))
    return first * gain - second / gain


def weights_for(misfits: Colors) -> NDArray[np.float32]:
    """Each spot's weight, as an inverse variance. That of a glint or a passerby is 0."""
    sizes = np.sqrt(np.square(misfits).sum(1))
    typical = max(float(np.sort(sizes)[len(sizes) // 2]), LEAST_SCATTER)
    trust = np.square(np.maximum(1 - np.square(sizes / max(OUTLIER * typical, VISIBLE)), 0))
    return trust * np.float32(
        min(1, INDEPENDENT_SPOTS / len(sizes)) / min(typical, MOST_SCATTER) ** 2
    )


def roots_for(spots: Spots, misfits: Colors, side: int) -> NDArray[np.float32]:
    """The square roots of the weights with which each spot's channels pull on one image's grade.

    A blown channel says nothing of the other image's. It is only drawn lightly up to that, or a
    sky that is darkened would lose its blue.
    """
    weights = spots.weight * weights_for(spots.known(misfits))[:, None]
    if spots.is_blown is None:
        return np.sqrt(weights)
    is_lower = misfits > 0 if side else misfits < 0
    is_drawn = spots.is_blown[side] & ~spots.is_blown[1 - side] & is_lower
    return np.sqrt(spots.known(weights) + is_drawn * np.minimum(weights, BLOWN_WEIGHT))


def unchanged(spots: Spots, first: Grade, second: Grade) -> Spots:
    """Without those that these fitted grades leave far apart, as what moved or was repainted."""
    return spots.where(weights_for(spots.known(spots.gaps(first, second))) > 0)


def gap_sizes(spots: Spots, first: Grade, second: Grade) -> NDArray[np.float32]:
    return np.linalg.norm(spots.known(spots.gaps(first, second)), axis=1)


def mean_gap(spots: Spots, first: Grade, second: Grade) -> float:
    """In levels."""
    return float(gap_sizes(spots, first, second).mean()) * LEVELS


def jacobian_for(grade: Grade, colors: Colors, places: Places, misfits: Colors) -> Matrix:
    """Taken halfway to the other image's color.

    At a spot's own color, which holds part of the misfit, least squares would gain by fading.
    """
    return grade.jacobian(colors - misfits / (2 * grade.slopes(colors)), places)


def grade_onto(spots: Spots, stiffness: Matrix, around: Grade = NO_GRADE) -> tuple[Grade, Colors]:
    """From the first image to the second, and the gaps that it leaves.

    The stiffness draws it toward `around`.
    """
    grade, misfits = NO_GRADE, first_misfits(spots)
    gaps = spots.colors[0] - spots.colors[1]
    # Grades are nearly linear in their amounts, so the second round only needs new weights.
    jacobian = jacobian_for(grade, spots.colors[0], spots.places[0], spots.known(misfits))
    for _ in range(2):
        roots = roots_for(spots, misfits, 0)
        rows = (jacobian * roots[..., None]).reshape(gaps.size, -1)
        pull = rows.T @ (gaps * roots).ravel() + stiffness @ (grade.amounts - around.amounts)
        grade = Grade(grade.amounts - np.linalg.solve(rows.T @ rows + stiffness, pull))
        misfits = gaps = grade.at(spots.colors[0], spots.places[0]) - spots.colors[1]
    return grade, spots.known(gaps)


def with_same_mean(grade: Grade, spots: Spots, gaps: Colors) -> Grade:
    """Brightened until the spots that haven't plainly moved have the second image's mean.

    Flicker that is too uneven for a shading is discounted by the fit, but the eye still sums it.
    """
    sizes = np.sqrt(np.square(gaps).sum(1))
    brightness = np.sqrt(np.square(spots.colors[1]).sum(1)) + DARK
    is_still = (sizes < VISIBLE) | (
        sizes / brightness < PLAINLY_MOVED * np.median(sizes / brightness)
    )
    return grade.brightened(-gaps[is_still].sum(0) / (spots.colors[0, is_still].sum(0) + 1e-3))


def explained(misfits: Colors, colors: Colors) -> float:
    """The share of an image's layout that is explained: by the better two thirds, as some move."""

    def usual_square(values: Colors) -> float:
        return float(np.sort(np.square(values).sum(1))[: 2 * len(values) // 3].mean())

    return 1 - usual_square(misfits) / (usual_square(colors - colors.mean(0)) + LEAST_SCATTER**2)

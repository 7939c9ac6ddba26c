"""Tells when two images differ by a full mix of the channels, as after a channel mixer."""

import numpy as np

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.grades import NO_GRADE, TERMS, Grade, Matrix
from palette_bary.fitting.overlaps.spots import Spots, grade_onto, roots_for

ORDINARY, FULL_MIX = grades.stiffness(), grades.mixing_stiffness()
# A full mix can throw the colors that no spot has. So it must take a gap that shows down to a
# share of itself, and to a share of the spots' spread.
PLAIN_GAP, MUCH_CLOSER, NEARLY_EXACT = 1.5 / LEVELS, 0.5, 0.06
MOST_SPOTS = 0.7  # The quantile that is judged: a mix may leave grays alone, and some spots move.
# An ordinary grade whose median gap is this share of the usual one fails on one part alone. That
# may be a product in another dye, and some mix fits any colors in one plane, as its and a
# backdrop's are. They must then be so many times as thick as the mix's gap, or as 8-bit rounding.
ONE_PART, LEAST_THICKNESS, ROUNDING = 0.2, 5.0, 0.4 / LEVELS
ROUNDS = 5  # Of weighing the spots anew. The first counts them all alike.


def calls_for_a_mix(spots: Spots) -> bool:
    ordinary_gaps = grade_onto(spots, ORDINARY)[1]
    if (gap := usual_size(ordinary_gaps)) < PLAIN_GAP:
        return False
    spread = usual_size(spots.colors[1] - spots.colors[1].mean(0))
    gaps = mix_onto(spots, FULL_MIX)[1]
    if (left := usual_size(gaps)) >= min(MUCH_CLOSER * gap, NEARLY_EXACT * spread):
        return False
    if np.median(np.linalg.norm(ordinary_gaps, axis=1)) > ONE_PART * gap:
        return True
    met = spots.colors[:, np.linalg.norm(gaps, axis=1) <= left]
    return max(map(thickness_of, met)) > LEAST_THICKNESS * max(left, ROUNDING)


def thickness_of(colors: Colors) -> float:
    """Their standard deviation along the axis on which it is least."""
    return float(np.linalg.eigvalsh(np.cov(colors.T))[0].clip(0) ** 0.5)


def mix_onto(spots: Spots, stiffness: Matrix, around: Grade = NO_GRADE) -> tuple[Grade, Colors]:
    """As `grade_onto`, for a change so large that no gain can say at first which spots to trust."""
    jacobian = NO_GRADE.jacobian(spots.colors[0], spots.places[0]).astype(np.float64)
    moves = spots.colors[1] - spots.colors[0]
    gaps = np.zeros_like(moves)
    for _ in range(ROUNDS):
        roots = roots_for(spots, gaps, 0)
        rows = (jacobian * roots[..., None]).reshape(-1, TERMS)
        pull = rows.T @ (moves * roots).ravel() + stiffness @ around.amounts
        grade = Grade(np.linalg.solve(rows.T @ rows + stiffness, pull))
        gaps = spots.gaps(grade, NO_GRADE)
    return grade, spots.known(gaps)


def usual_size(gaps: Colors) -> float:
    return float(np.quantile(np.linalg.norm(gaps, axis=1), MOST_SPOTS))

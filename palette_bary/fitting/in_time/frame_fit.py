"""Fits the grade, and the local light, that take a frame's cells to their aims."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors
from palette_bary.color.fitted_map import COARSE_LUT, FittedMap
from palette_bary.color.local_light import LocalLight, response_of
from palette_bary.fitting.fit import Fit
from palette_bary.fitting.in_time.aims import Aim, aim_for
from palette_bary.fitting.in_time.cells import Plane, middle_of, sharpened
from palette_bary.fitting.in_time.relighting import misfit_sizes, shows_light, trust_in
from palette_bary.fitting.in_time.steadiness import steady_pins
from palette_bary.fitting.in_time.uneven_light import gains_for
from palette_bary.fitting.in_time.windows import Window
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade

STIFFNESS = grades.stiffness()
SAMPLED, FEWEST = 400, 20  # About how many cells a grade is fitted on, and how many it takes.
INDEPENDENT_CELLS = 60  # Neighbors err alike, so more cells than this tell little more.
LEAST_SCATTER, MOST_SCATTER = 0.4 / LEVELS, 6 / LEVELS  # The misfit that is expected of a cell.
ROUNDS = 3  # Of fitting the local light and the grade in turn.
UNSEEN_GAIN = 0.002  # So much moves no color by half a level.


def fit_in_time(window: Window, max_slope: float) -> Fit:
    frame, aim = window.frame, aim_for(window)
    colors, is_steady = frame.cells.colors, steady_pins(window, aim.history)
    # Squared, since a cell that few other frames saw only aims at its own flicker.
    weights = np.square(aim.certainty) * ~cells_near(is_steady, colors)
    if np.count_nonzero(weights * shows_light(colors, aim.colors)) < FEWEST:
        return Fit()
    grade, light = fitted(colors, aim, weights)
    fit = grades.fit_of(grade, frame.colors, max_slope)
    if light.gains is None and fit.color_map is None:
        return fit
    color_map = fit.color_map or FittedMap(np.copy, frame.colors, lut_size=COARSE_LUT)
    assert isinstance(color_map, FittedMap)
    if light.gains is not None:
        light = replace(light, gains=sharpened(light.gains))
    if is_steady.any():
        light = replace(light, is_steady=is_steady)
    elif light.gains is None:
        return fit
    return replace(fit, color_map=replace(color_map, local_light=light))


def cells_near(pins: NDArray[np.bool_], colors: Colors) -> NDArray[np.bool_]:
    shares = cv2.resize(pins.astype(np.float32), colors.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.asarray(shares > 0)


def fitted(colors: Colors, aim: Aim, weights: Plane) -> tuple[Grade, LocalLight]:
    """The local light comes first, or the curves would bend to what they can of it."""
    aims = aim.colors
    counted, light = (weights > 0) & shows_light(colors, aims), LocalLight()
    grade = with_same_mean(NO_GRADE, colors, aims, weights)
    lit, graded = colors, grade(colors)
    for _ in range(ROUNDS):
        misfits = misfit_sizes(aims - graded, aims)
        typical = middle_of(misfits[counted])
        trust = weights * counted * trust_in(misfits, typical)
        gaps = lit - colors + (aims - graded) / grade.slopes(lit)
        gains = gains_for(gaps, response_of(colors, light.shoulder), trust, aim.unevenness)
        light = light_with(gains, colors, gaps, trust)
        lit = light.on_cells(colors)
        grade = grade_onto(lit[trust > 0], aims[trust > 0], trust[trust > 0], typical)
        graded = grade(lit)
    return with_same_mean(grade, lit, aims, weights), light


def light_with(gains: Colors, colors: Colors, gaps: Colors, weights: Plane) -> LocalLight:
    """And the shoulder under which they close the gaps best."""
    if np.abs(gains).max() < UNSEEN_GAIN:
        return LocalLight()
    plain, fading = gains * colors, gains * (response_of(colors, 1) - colors)
    weighted = weights[..., None] * fading
    shoulder = float(np.vdot(weighted, gaps - plain) / (np.vdot(weighted, fading) + 1e-9))
    return LocalLight(gains.astype(np.float32), min(max(shoulder, 0), 1))


def grade_onto(colors: Colors, aims: Colors, weights: NDArray[np.float32], scatter: float) -> Grade:
    few = np.s_[:: len(colors) // SAMPLED | 1]
    colors, gaps, weights = colors[few], (aims - colors)[few], weights[few]
    shares = weights * min(1, INDEPENDENT_CELLS / (weights.sum() + 1e-9))
    roots = np.sqrt(shares)[:, None] / min(max(scatter, LEAST_SCATTER), MOST_SCATTER)
    jacobian = NO_GRADE.jacobian(colors, np.zeros((len(colors), 2), np.float32))
    jacobian[..., grades.SHADING] = 0
    rows = (jacobian * roots[..., None]).reshape(gaps.size, -1)
    return Grade(np.linalg.solve(rows.T @ rows + STIFFNESS, rows.T @ (gaps * roots).ravel()))


def with_same_mean(grade: Grade, colors: Colors, aims: Colors, weights: Plane) -> Grade:
    """Flicker that is too uneven to be fitted still adds up for the eye."""
    graded, gains = grade(colors), np.zeros(3, np.float32)
    for _ in range(ROUNDS):  # What reaches white takes no more, and the rest must make up for it.
        new = graded + gains * colors
        missing = np.tensordot(weights, np.minimum(aims, 1) - np.minimum(new, 1), 2)
        unblown = np.tensordot(weights, colors * (new < 1), 2)
        gains += missing / (unblown + LEAST_SCATTER * weights.sum())
    return grade.brightened(gains)

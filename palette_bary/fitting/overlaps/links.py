"""Registers two views to each other, and takes the spots that they share."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.overlaps import grades
from palette_bary.fitting.overlaps.grades import NO_GRADE, Grade, Matrix
from palette_bary.fitting.overlaps.spots import DARK, OUTLIER, Spots, explained, grade_onto
from palette_bary.fitting.overlaps.views import Places, View, ViewSampler

DISTINCT = 0.85  # A match must be this much nearer than the next best one.
# In places: how far a match may be from where a flat scene, or a rigid one, would put it.
FLAT_TOLERANCE, RIGID_TOLERANCE = 0.006, 0.003
# Chance gives up to about 8 matches that fit a homography, and 17 that fit a rigid scene.
FEWEST_FLAT, FEWEST_RIGID = 12, 26
MOSTLY_FLAT, BY_CHANCE = 0.9, 10  # A flat scene fits this share of the rigid matches, less these.
LEAST_AREA = 0.08  # Of a frame. A logo or a date stamp in common is no link.
# How many are tried, kept, and needed for a link.
GRID_SPOTS, MOST_SPOTS, FEWEST_SPOTS = 700, 400, 20
LEAST_RADIUS = 0.008  # Of a spot, in places: about a pixel of the thumbnail.
SAME_LAYOUT = 0.75  # The `layout_match` from which a link holds.
# Less will do, as between sun and shade, for so many matches that have moved so far in places.
RELIT_LAYOUT, BEYOND_DOUBT, MOVED = 0.35, 30, 0.03
NEAR = 0.035  # In places. A spot so close to a match surely shows the same thing.
# Spots that are so far off at any brightness have changed, if they are this share of them all.
# Parallax upsets fewer.
OTHER_HUE, LARGE_PART = 18 / LEVELS, 0.25
NEARLY_GAINS = grades.stiffness(suppleness=0.2)  # For the grade that says so.
PLAIN = grades.stiffness(falloff=0.05, unevenness=0.01)  # For the grade in that match.
# So many of the strongest features settle a link, if they give so many matches and such a
# `layout_match`. Matching costs the square of their number.
STRONGEST, PLENTY, EXACT_LAYOUT = 300, 60, 0.95
PIXELS = 500  # To a place's unit, since OpenCV's limits are meant for pixels.
IDENTITY = np.eye(3)


class Matches(NamedTuple):
    """Numbers of features in each of two views, (2, count), and their places, (2, count, 2)."""

    numbers: NDArray[np.intp]
    places: Places

    def where(self, keep: NDArray[np.bool_]) -> Matches:
        return Matches(self.numbers[:, keep], self.places[:, keep])


def unit_rows(descriptors: NDArray[np.uint8]) -> NDArray[np.float32]:
    """RootSIFT: their products then say how alike two features are."""
    values = descriptors.astype(np.float32)
    return np.sqrt(values / np.maximum(values.sum(1, keepdims=True), 1))


def matches_between(first: View, second: View, most: int | None = None) -> Matches | None:
    """Among the `most` strongest features of each, or among all."""
    if min(len(first.places), len(second.places)) < FEWEST_FLAT:
        return None
    likeness = unit_rows(first.descriptors[:most]) @ unit_rows(second.descriptors[:most]).T
    features, nearest = np.arange(len(likeness)), likeness.argmax(1)
    best = likeness[features, nearest]
    is_mutual = best >= likeness.max(0)[nearest]
    likeness[features, nearest] = -1
    is_distinct = 1 - best < DISTINCT**2 * (1 - likeness.max(1))
    matches = matches_of(np.stack([features, nearest])[:, is_mutual & is_distinct], first, second)
    return matches if matches.numbers.shape[1] >= FEWEST_FLAT else None


def matches_of(numbers: NDArray[np.intp], first: View, second: View) -> Matches:
    """One for each place in the first view, since SIFT lists it once for each of its directions."""
    numbers = numbers[:, np.unique(first.places[numbers[0]], axis=0, return_index=True)[1]]
    return Matches(numbers, np.stack([first.places[numbers[0]], second.places[numbers[1]]]))


def flat_motion(matches: Matches) -> tuple[Matrix | None, int]:
    """The homography from the first view's places to the second's, and how many matches it fits."""
    here, there = PIXELS * matches.places
    motion, fits = cv2.findHomography(here, there, cv2.USAC_MAGSAC, PIXELS * FLAT_TOLERANCE)
    if motion is None or fits.sum() < FEWEST_FLAT or np.linalg.det(motion) * motion[2, 2] <= 0:
        return None, 0
    scale = np.diag([PIXELS, PIXELS, 1.0])
    return np.linalg.inv(scale) @ (motion / motion[2, 2]) @ scale, int(fits.sum())


def rigid_matches(matches: Matches) -> NDArray[np.bool_]:
    """Those that one still scene explains, seen from two points."""
    here, there = PIXELS * matches.places
    try:
        _, fits = cv2.findFundamentalMat(here, there, cv2.USAC_MAGSAC, PIXELS * RIGID_TOLERANCE)
    except cv2.error:  # It gives up on matches with no parallax at all.
        fits = None
    return np.zeros(len(here), bool) if fits is None else fits.ravel() > 0


def grid_over(view: View, count: int = GRID_SPOTS) -> tuple[Places, float]:
    """The middles of squares that tile the view, and their radius."""
    return grid_within(tuple(view.extent.tolist()), count)


@lru_cache(8)
def grid_within(halves: tuple[float, ...], count: int) -> tuple[Places, float]:
    extent = np.array(halves, np.float32)
    step = (4 * float(extent.prod()) / count) ** 0.5
    counts = np.maximum(1, np.rint(2 * extent / step)).astype(int)
    across, down = (
        ((np.arange(squares) + 0.5) / squares * 2 - 1) * half
        for squares, half in zip(counts, extent, strict=True)
    )
    places = np.stack(np.meshgrid(across, down), -1).reshape(-1, 2).astype(np.float32)
    return places, float((extent / counts).min())


def spots_under(
    motion: Matrix, first: ViewSampler, second: ViewSampler, count: int = GRID_SPOTS
) -> Spots:
    """All over the overlap."""
    here, radius = grid_over(first.view, count)
    moved = here @ motion[:, :2].T + motion[:, 2]
    # This and the clips keep a place near the horizon finite.
    depths = np.maximum(moved[:, 2], 1e-3)
    there = (moved[:, :2] / depths[:, None]).clip(-9, 9).astype(np.float32)
    zooms = np.sqrt(abs(np.linalg.det(motion)) / depths**3).clip(0.05, 20)
    radii = np.stack([np.full(len(here), radius), radius * zooms])
    return spots_at(np.stack([here, there]), radii, first, second)


def spots_at(places: Places, radii: Matrix, first: ViewSampler, second: ViewSampler) -> Spots:
    radii = radii * np.maximum(1, LEAST_RADIUS / radii.min(0))
    colors, is_known = first.channels_at(places[0], radii[0])
    other_colors, is_known_too = second.channels_at(places[1], radii[1])
    spots = Spots(np.stack([colors, other_colors]), places, ~np.stack([is_known, is_known_too]))
    spots = spots.where(np.any(is_known & is_known_too, axis=1))
    return spots if np.any(spots.is_blown) else spots._replace(is_blown=None)


def layout_match(spots: Spots) -> float:
    """The share of one image's layout that the other explains, whatever their colors."""
    if spots.colors.shape[1] < FEWEST_SPOTS:
        return 0.0
    return explained(grade_onto(spots, PLAIN)[1], spots.colors[1])


def link(first: View, second: View) -> Spots | None:
    """None unless the views surely show some of the same things."""
    samplers = ViewSampler(first), ViewSampler(second)
    if exact := link_at_a_glance(*samplers):
        return exact
    if not (matches := matches_between(first, second)):
        return None
    (motion, flat_count), is_rigid = flat_motion(matches), rigid_matches(matches)
    if motion is None:
        return link_at_matches(matches.where(is_rigid), *samplers)
    spots, on_plane = spots_all_over(motion, *samplers), matches_under(motion, matches)
    is_sure = near(on_plane.places[0], spots.places[0])
    is_flat = flat_count >= MOSTLY_FLAT * (is_rigid.sum() - BY_CHANCE)
    if is_flat and layout_match(spots) > SAME_LAYOUT:
        return thinned(without_another_sky(spots, is_sure))
    if at_matches := link_at_matches(matches.where(is_rigid), *samplers):
        return at_matches
    # A facade may be the same where the sky and the street are not.
    return if_sure(spots.where(is_sure), on_plane, first, second)


def link_at_a_glance(first: ViewSampler, second: ViewSampler) -> Spots | None:
    """For views that overlap widely, and differ by little more than a grade."""
    if not (matches := matches_between(first.view, second.view, STRONGEST)):
        return None
    motion, count = flat_motion(matches)
    if motion is None or count < max(PLENTY, MOSTLY_FLAT * matches.numbers.shape[1]):
        return None
    spots = spots_all_over(motion, first, second)
    if layout_match(spots) < EXACT_LAYOUT:
        return None
    return thinned(without_another_sky(spots, near(matches.places[0], spots.places[0])))


def link_at_matches(rigid: Matches, first: ViewSampler, second: ViewSampler) -> Spots | None:
    """For a scene with depth, seen from two points."""
    if rigid.numbers.shape[1] < FEWEST_RIGID:
        return None
    radii = np.stack([first.view.sizes[rigid.numbers[0]], second.view.sizes[rigid.numbers[1]]])
    return if_sure(spots_at(rigid.places, radii, first, second), rigid, first.view, second.view)


def if_sure(spots: Spots, matches: Matches, first: View, second: View) -> Spots | None:
    """For spots that were taken only where the matches are."""
    here, there = matches.places
    if len(here) < FEWEST_FLAT or max(area_of(here, first), area_of(there, second)) <= LEAST_AREA:
        return None
    has_moved = np.median(np.linalg.norm(there - here, axis=1)) > MOVED  # Unlike a watermark.
    least = RELIT_LAYOUT if len(here) >= BEYOND_DOUBT and has_moved else SAME_LAYOUT
    return thinned(spots) if layout_match(spots) > least else None


def spots_all_over(motion: Matrix, first: ViewSampler, second: ViewSampler) -> Spots:
    spots = spots_under(motion, first, second)
    if 0 < spots.colors.shape[1] < MOST_SPOTS / 2:  # A small overlap gets a finer grid.
        return spots_under(motion, first, second, 4 * GRID_SPOTS)
    return spots


def matches_under(motion: Matrix, matches: Matches) -> Matches:
    moved = cv2.perspectiveTransform(matches.places[:1], motion)[0]
    return matches.where(np.linalg.norm(moved - matches.places[1], axis=1) < 2 * FLAT_TOLERANCE)


def near(anchors: Places, places: Places) -> NDArray[np.bool_]:
    """Whether each of the places is close to one of the anchors."""
    across, down = (places[:, None, axis] - anchors[:, axis] for axis in (0, 1))
    return np.any(across * across + down * down < NEAR**2, axis=1)


def without_another_sky(spots: Spots, is_sure: NDArray[np.bool_]) -> Spots:
    """Without any large part whose hue has changed quite unlike that of the sure spots."""
    if is_sure.sum() < FEWEST_SPOTS:
        return spots
    grade, _ = grade_onto(spots.where(is_sure), NEARLY_GAINS)
    misses = hue_gaps(spots, grade)
    has_changed = misses > max(OTHER_HUE, OUTLIER * np.median(misses[is_sure]))
    if np.mean(has_changed & ~is_sure) < LARGE_PART:
        return spots
    # Or it is the sure part that has changed, as a product does that comes in several colors.
    turns = hue_gaps(spots, NO_GRADE) / (np.linalg.norm(spots.colors[1], axis=1) + DARK)
    if np.median(turns[is_sure]) > np.median(turns[has_changed & ~is_sure]):
        return spots
    kept = spots.where(is_sure & ~has_changed)
    return kept if kept.colors.shape[1] >= FEWEST_SPOTS else spots


def hue_gaps(spots: Spots, grade: Grade) -> NDArray[np.float32]:
    """How far each graded spot is from its color in the second image, whatever its brightness."""
    graded, wanted = spots.known(grade(spots.colors[0]).clip(0, 1)), spots.known(spots.colors[1])
    gains = (graded * wanted).sum(1) / (np.square(graded).sum(1) + 1e-6)
    return np.linalg.norm(graded * gains[:, None] - wanted, axis=1)


def area_of(places: Places, view: View) -> float:
    """As a share of the frame. By the nearer half, since some strays always fit by chance."""
    squares = np.square(places - np.median(places, 0)).sum(1)
    return float(2 * np.pi * np.median(squares) / (4 * view.extent.prod()))


def thinned(spots: Spots, most: int = MOST_SPOTS) -> Spots:
    keep = np.random.default_rng(0).permutation(spots.colors.shape[1]) < most
    return spots.where(keep)

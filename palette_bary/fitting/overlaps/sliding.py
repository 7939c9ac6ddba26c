"""Links tiles that have too few features, by sliding one over the other.

That suits a scan or a microscope's mosaic, whose tiles have one size and aren't turned. The
correlation is normalized within each overlap (Padfield, 2012), so a narrow one counts in full.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS
from palette_bary.color.palette import LUMA
from palette_bary.fitting.overlaps import links
from palette_bary.fitting.overlaps.grades import Matrix
from palette_bary.fitting.overlaps.spots import Spots
from palette_bary.fitting.overlaps.views import MOSTLY, View, ViewSampler

Plane = NDArray[Any]

FINE, COARSE = 1.0, 3.0  # Blurs, in pixels of the thumbnail. Their difference is the detail.
FAINTEST = 0.5 / LEVELS  # Detail under this is rounding.
LEAST_SHARE, NARROWEST = 0.03, 10  # Of an overlap: as a share of a tile, and in pixels.
LEAST_SHIFT = 0.05  # Of a side. What stays put in the frame may be dust, a logo or a border.
LEAST_LIKENESS, LEAST_EVIDENCE = 0.8, 25.0  # Of the best shift. See `Match`.
RIVAL_DISTANCE, CLEARLY_BEST = 6, 0.7  # A shift so many pixels off may have this much of that.
# A few cells can line up by chance, and a logo lies in one place. So there must be this many
# things in common, this many pixels apart, and over this share of a side.
FEWEST_THINGS, THING_SIZE, LEAST_SPAN = 6, 14, 0.3
FAINTEST_THING = 0.05  # As a share of the strongest.
PLAIN_DETAIL = 0.6  # Of `detail_of`. The contours that rounding leaves in a sky have less.
HIGHEST_LIKENESS = 0.98  # Or one perfect speck would be endless evidence.


class Match(NamedTuple):
    """For each shift. The evidence is the likeness, weighed by how many pixels have detail."""

    likeness: Plane
    evidence: Plane


def link_by_sliding(first: View, second: View) -> Spots | None:
    """None unless one shift is surely right."""
    if first.thumbnail.shape != second.thumbnail.shape:
        return None
    if (motion := shift_between(first, second)) is None:
        return None
    spots = links.spots_all_over(motion, ViewSampler(first), ViewSampler(second))
    return links.thinned(spots) if links.layout_match(spots) > links.SAME_LAYOUT else None


def shift_between(first: View, second: View) -> Matrix | None:
    """As a motion from the first view's places to the second's."""
    likeness, evidence = match_at_each_shift(first, second)
    row, column = np.unravel_index(evidence.argmax(), evidence.shape)
    shape = np.array(first.thumbnail.shape[:2])
    shift = np.array([row, column]) - shape
    rivals = cv2.circle(evidence.copy(), (int(column), int(row)), RIVAL_DISTANCE, (0,), cv2.FILLED)
    if (
        likeness[row, column] < LEAST_LIKENESS
        or evidence[row, column] < max(LEAST_EVIDENCE, rivals.max() / CLEARLY_BEST)
        or np.abs(shift / shape).max() < LEAST_SHIFT
        or not has_enough_things(first, second, shift)
    ):
        return None
    across = peak_among(*likeness[row, column - 1 : column + 2])
    down = peak_among(*likeness[row - 1 : row + 2, column])
    motion = np.eye(3)
    motion[:2, 2] = ((shift + np.array([down, across])) / shape)[::-1] * 2 * first.extent
    return motion


def has_enough_things(first: View, second: View, shift: NDArray[np.intp]) -> bool:
    """Corners and specks that both have at this shift. An edge alone could slide along itself."""
    detail, other = detail_of(first)[0], detail_of(second)[0]
    back = np.array([[1, 0, -shift[1]], [0, 1, -shift[0]]], np.float32)
    other = cv2.warpAffine(other, back, other.shape[::-1])
    common = np.median([detail, other, np.zeros_like(detail)], axis=0)  # The weaker, if they agree.
    common[np.abs(common) < PLAIN_DETAIL] = 0
    things = cv2.goodFeaturesToTrack(common, 0, FAINTEST_THING, THING_SIZE, blockSize=5)
    if things is None or len(things) < FEWEST_THINGS:
        return False
    low, high = np.quantile(things.reshape(-1, 2), [0.15, 0.85], axis=0)  # Without strays.
    return bool(((high - low) / detail.shape[::-1]).max() > LEAST_SPAN)


def match_at_each_shift(first: View, second: View) -> Match:
    """With no shift in the middle."""
    height, width = first.thumbnail.shape[:2]
    size = 2 * height, 2 * width

    def spectra(view: View) -> list[Plane]:
        detail, is_known = detail_of(view)
        return [np.fft.rfft2(plane, size) for plane in (detail, detail**2, is_known)]

    def sums(here: Plane, there: Plane) -> Plane:
        return np.fft.fftshift(np.fft.irfft2(here.conj() * there, size))

    (detail, energy, known), (other_detail, other_energy, other_known) = map(
        spectra, (first, second)
    )
    energies = np.maximum([sums(energy, other_known), sums(known, other_energy)], 1)
    likeness = sums(detail, other_detail) / np.sqrt(energies.prod(0))
    evidence = np.arctanh(HIGHEST_LIKENESS * likeness.clip(0, 1)) * np.sqrt(energies.min(0))
    rows, columns = (side - np.abs(np.arange(-side, side)) for side in (height, width))
    is_enough = np.outer(rows, columns) >= LEAST_SHARE * height * width
    is_enough &= np.minimum.outer(rows, columns) >= NARROWEST
    return Match(likeness, np.ascontiguousarray(evidence * is_enough, np.float32))


def detail_of(view: View) -> tuple[Plane, Plane]:
    """From -1 to 1, so that no one bright thing decides; and 1 where it is known, or else 0."""
    thumbnail = view.thumbnail.astype(np.float32)
    tones, weights = thumbnail[..., :3] @ LUMA, thumbnail[..., 3]

    def blurred(plane: Plane, radius: float) -> Plane:
        return cv2.GaussianBlur(plane, (0, 0), radius, borderType=cv2.BORDER_CONSTANT)

    fine, coarse = (
        blurred(tones, radius) / np.maximum(blurred(weights, radius), 1e-3)
        for radius in (FINE, COARSE)
    )
    is_known = (blurred(weights, COARSE) > MOSTLY).astype(np.float32)
    detail = (fine - coarse) * is_known
    return np.tanh(detail / max(float(detail.std()), FAINTEST)), is_known


def peak_among(before: float, middle: float, after: float) -> float:
    """Where a parabola through the three is highest, from the middle one."""
    return float(np.clip((after - before) / max(2 * (2 * middle - before - after), 1e-6), -1, 1))

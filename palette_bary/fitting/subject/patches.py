"""What is kept of an image for finding its subject in others: a grid of patches."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import Colors
from palette_bary.color.palette import fewer
from palette_bary.fitting.overlaps.views import Places
from palette_bary.fitting.subject.glimpses import Glimpse
from palette_bary.fitting.subject.logs import DARKEST, tints_of
from palette_bary.fitting.subject.model import PATCH_SIDE, Model, Vectors
from palette_bary.fitting.subject.neutrals import Neutral, neutral_in

LEAST_SHOWN = 0.6  # The share of a patch that must count.
NEUTRAL_SAMPLE = 4096  # Pixels, among which the image's gray is looked for.


@dataclass(frozen=True, eq=False)
class Patches:
    """One image's patches that count. It takes about 0.4 kB for each.

    Attributes:
        gist: The feature of the whole image.
        features: (count, length), each to a scale of its own.
        cells: (count, 2): the column and the row.
        places: Their middles. `radius` is half of a side.
        colors: Their means.
        mottling: (count, 3): how much each channel's share varies within a patch, as a logarithm.
        face_likeness: How much each is like a part of a human face.
    """

    gist: Vectors
    features: NDArray[np.int8]
    cells: NDArray[np.float32]
    places: Places
    radius: float
    colors: Colors
    mottling: Colors
    face_likeness: NDArray[np.float32]
    neutral: Neutral


def patches_of(glimpse: Glimpse, model: Model) -> Patches | None:
    """None if none of them counts."""
    small, shown, corner, cell_size = glimpse
    shares = patch_means(shown)
    is_kept = shares[:, 0] >= LEAST_SHOWN
    if not is_kept.any():
        return None

    def kept_means(values: Colors) -> Colors:
        return patch_means(values * shown)[is_kept] / shares[is_kept]

    gist, grid = model.features(tones_of(small, shown))
    features = grid.reshape(len(is_kept), -1)[is_kept]
    # Bright pixels make most of a patch's mean, so it is their tints that matter.
    tints, tones = tints_of(small), np.maximum(small.mean(2, keepdims=True), DARKEST)
    mean_tints, mean_squares = (
        kept_means(tones * values) / kept_means(tones) for values in (tints, np.square(tints))
    )

    cells = np.argwhere(is_kept.reshape(grid.shape[:2]))[:, ::-1].astype(np.float32)
    return Patches(
        gist=gist,
        features=np.rint(127 * features / np.abs(features).max(1, keepdims=True)).astype(np.int8),
        cells=cells,
        places=(corner + (cells + 0.5) * cell_size).astype(np.float32),
        radius=float(cell_size.mean()) / 2,
        colors=kept_means(small),
        mottling=np.sqrt((mean_squares - np.square(mean_tints)).clip(0)),
        face_likeness=features @ model.face,
        neutral=neutral_in(fewer(small[shown[..., 0] >= LEAST_SHOWN], NEUTRAL_SAMPLE)),
    )


def tones_of(colors: Colors, shown: NDArray[np.float32]) -> NDArray[np.float32]:
    """What doesn't count becomes one flat tone, so that it can't be matched."""
    tones, share = colors.clip(0, 1).mean(2), shown[..., 0]
    return share * tones + (1 - share) * np.average(tones, weights=share)


def patch_means(values: NDArray[np.float32]) -> NDArray[np.float32]:
    height, width, channels = values.shape
    size = width // PATCH_SIDE, height // PATCH_SIDE
    means = cv2.resize(values, size, interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.float32).reshape(-1, channels)

"""From pixels to a cloud of colors, and what can be read off such a cloud."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, Colors, Pixels, from_unit, strips

SAMPLES = 1 << 17
POINTS = 1 << 15
STRAY_SHARE = 2e-4
LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)

Votes = Callable[[slice], NDArray[np.uint32]]
"""Each pixel's whole-number weight, for a run of rows."""


def evenly_spread(count: int, seed: int) -> NDArray[np.float64]:
    """Rising places in 0..1, one at random in each of `count` equal parts."""
    return (np.arange(count) + np.random.default_rng(seed).random(count)) / count


def total_votes(pixels: Pixels, votes: Votes | None) -> int:
    if votes is None:
        return int(pixels.shape[0] * pixels.shape[1])
    return sum(int(votes(rows).sum(dtype=np.int64)) for rows in strips(pixels))


def pick_pixels(pixels: Pixels, votes: Votes | None, count: int, seed: int) -> Pixels:
    """(count, channels) pixels, drawn in proportion to their votes, which must not all be 0.

    Only the pixels that vote are counted off, so a transparent border changes nothing. Images of
    one size are sampled at the same places, so that sampling noise cancels between like images.
    """
    places = (evenly_spread(count, seed) * total_votes(pixels, votes)).astype(np.int64)
    if votes is None:
        return pixels.reshape(-1, pixels.shape[2]).take(places, axis=0)
    picked, passed = [], 0
    for rows in strips(pixels):
        ends = votes(rows).cumsum(dtype=np.int64) + passed
        inside = places[places.searchsorted(passed) : places.searchsorted(ends[-1])]
        picked.append(pixels[rows].reshape(len(ends), -1)[ends.searchsorted(inside, "right")])
        passed = int(ends[-1])
    return np.concatenate(picked)


def reweighted(colors: Colors, shares: NDArray[np.float32]) -> Colors:
    """As many colors again, each repeated in proportion to its share."""
    ends = shares.cumsum(dtype=np.float64)
    return colors[ends.searchsorted(evenly_spread(len(colors), 0) * ends[-1], "right")]


def is_gray(colors: Colors) -> bool:
    return bool(np.abs(colors[..., ::2] - colors[..., 1:2]).max() * LEVELS < 0.5)


def is_one_color(colors: Colors) -> bool:
    """A few stray pixels, such as a lens-cap frame's hot ones, don't make a palette."""
    usual = np.median(colors[:: max(1, len(colors) // 64)], 0)
    return bool(np.mean(np.abs(colors - usual) > 0.5 / LEVELS) <= STRAY_SHARE)


def swatches(colors: Colors) -> tuple[str, ...]:
    """Eight hex colors that each stand for an eighth of the cloud, from dark to light."""
    few = colors[:: max(1, len(colors) // 2048)]
    means = []
    for band in np.array_split(few[np.argsort(few @ LUMA)], 4):
        chroma = band - (band @ LUMA)[:, None]
        axis = np.linalg.eigh(np.cov(chroma.T))[1][:, -1]
        axis *= np.sign(axis @ [1, 0.3, -1]) or 1  # Cool first, then warm.
        means += [half.mean(0) for half in np.array_split(band[np.argsort(chroma @ axis)], 2)]
    return tuple("#" + bytes(from_unit(mean, np.uint8)).hex() for mean in means)


def arranged(colors: Colors) -> Colors:
    """POINTS colors as a smooth (128, 256) picture.

    It runs from dark to light across. Down it, four bands from magenta to green each sweep between
    cool and warm, in turn one way and the other.
    """
    warmth = np.array([1, 0, -1], np.float32)
    greenness = np.array([-0.5, 1, -0.5], np.float32)

    def sort(cells: Colors, direction: Colors) -> Colors:
        return np.take_along_axis(cells, np.argsort(cells @ direction)[..., None], -2)

    columns = sort(colors, LUMA).reshape(256, 128, 3)
    bands = sort(sort(columns, greenness).reshape(256, 4, 32, 3), warmth)
    bands[:, 1::2] = bands[:, 1::2, ::-1]
    return bands.reshape(256, 128, 3).transpose(1, 0, 2)

"""Scores recolored images from their pixels alone. docs/benchmarks.md defines the figures."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

PIXELS, DIRECTIONS, BLOCK = 100_000, 100, 8
CLIPPED_WEIGHT, LARGE_AREA = 0.005, 0.02


class Score(NamedTuple):
    disagreement: float
    move: float
    contrast: float
    grain: float
    blotch: float
    dulled: float


def load(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def images_in(folder: Path) -> list[Path]:
    suffixes = Image.registered_extensions()
    return sorted(path for path in folder.iterdir() if path.suffix.lower() in suffixes)


def palette_variance(clouds: np.ndarray) -> float:
    """Of (image, pixel, 3) clouds' quantiles, averaged over many directions."""
    rotations = np.linalg.qr(np.random.default_rng(1).normal(size=(DIRECTIONS // 3, 3, 3)))[0]
    axes = rotations.reshape(-1, 3).astype(np.float32)
    return float(np.mean([np.sort(clouds @ axis).var(0).mean() for axis in axes]))


def noise_growth(before: np.ndarray, after: np.ndarray) -> float:
    rng = np.random.default_rng(2)
    tops, lefts = (
        rng.integers(side // BLOCK, size=(10_000, 1, 1)) * BLOCK for side in before.shape[:2]
    )
    rows, columns = np.indices((BLOCK, BLOCK))

    def noise(image: np.ndarray) -> np.ndarray:
        blocks = image[tops + rows, lefts + columns].astype(np.float32)
        steps = np.concatenate(
            [np.diff(blocks, axis=axis).reshape(len(blocks), -1) for axis in (1, 2)], 1
        )
        return 1 + np.sqrt(np.square(steps).mean(1))  # One level of noise can't be seen.

    old, new = noise(before), noise(after)
    return float(np.quantile((new / old)[old <= np.median(old)], 0.99))


def mottle_growth(before: np.ndarray, after: np.ndarray) -> float:
    """In the smooth blocks of a quarter-size copy. Curvature is used so that ramps don't count."""

    def blocks_of(image: np.ndarray) -> np.ndarray:
        rows, columns = (side // (4 * BLOCK) for side in image.shape[:2])
        cut = image[: rows * 4 * BLOCK, : columns * 4 * BLOCK]
        small = cut.reshape(rows, BLOCK, 4, columns, BLOCK, 4, 3).mean((2, 5), np.float32)
        return small.swapaxes(1, 2).reshape(-1, BLOCK, BLOCK, 3)

    def bumps(blocks: np.ndarray, channels: int) -> np.ndarray:
        down, across = (np.square(np.diff(blocks, 2, axis)).sum(3).mean((1, 2)) for axis in (1, 2))
        return np.sqrt((down + across) / (2 * channels))

    old, new = blocks_of(before), blocks_of(after)
    is_smooth = bumps(old, 3) <= 3
    if is_smooth.sum() <= 0.03 * len(old):
        return 0.0
    old_tint, new_tint = (
        0.25 + bumps(blocks - blocks.mean(3, keepdims=True), 2)
        for blocks in (old[is_smooth], new[is_smooth])
    )
    return float(np.median(new_tint / old_tint))


def clipping(pixels: np.ndarray) -> np.ndarray:
    """(2, count): how blown and how crushed each pixel is, from 0 to 1."""
    return np.stack([pixels.min(1) - 244.0, 11.0 - pixels.max(1)]).clip(0, 6) / 6


def dulling(old: np.ndarray, new: np.ndarray) -> float:
    rise = new.mean(1) - old.mean(1)
    worst = 0.0
    for area, toward_gray in zip(clipping(old) == 1, (-rise, rise), strict=True):
        if area.mean() >= LARGE_AREA:
            worst = max(worst, float(toward_gray[area].mean()))
    return worst


def known_places(pixels: np.ndarray) -> np.ndarray:
    """A new draw of the pixels, in which each clipped end weighs at most CLIPPED_WEIGHT."""
    ends = clipping(pixels)
    kept = CLIPPED_WEIGHT / np.maximum(ends.mean(1, keepdims=True), CLIPPED_WEIGHT)
    totals = np.prod(1 - ends * (1 - kept), 0).cumsum()
    return totals.searchsorted(np.linspace(0, totals[-1], len(pixels), endpoint=False), "right")


def score(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Score:
    """From each 8-bit image before and after."""
    samples, artifacts = [], []
    for pair in pairs:
        places = np.random.default_rng(3).integers(pair[0].size // 3, size=PIXELS)
        pixels = np.array([image.reshape(-1, 3)[places] for image in pair])
        samples.append(pixels[:, known_places(pixels[0])])
        artifacts.append((noise_growth(*pair), mottle_growth(*pair), dulling(*pixels)))
    old, new = np.array(samples, np.float32).swapaxes(0, 1)
    old_offsets, new_offsets = (
        old - old.mean(1, np.float64, keepdims=True),
        new - new.mean((0, 1), np.float64),
    )
    return Score(
        100 * palette_variance(new) / palette_variance(old),
        float(np.sqrt(np.square(new - old).sum(2).mean())),
        float(np.square(new_offsets).sum() / (old_offsets * new_offsets).sum()),
        *np.max(artifacts, 0).tolist(),
    )

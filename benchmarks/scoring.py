"""Scores recolored images from their pixels alone. docs/benchmarks.md defines the figures."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

PIXELS, DIRECTIONS, BLOCK = 100_000, 100, 8


class Score(NamedTuple):
    disagreement: float
    move: float
    contrast: float
    grain: float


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


def score(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> Score:
    """From each 8-bit image before and after."""
    samples, grain = [], 0.0
    for pair in pairs:
        places = np.random.default_rng(3).integers(pair[0].size // 3, size=PIXELS)
        samples.append([image.reshape(-1, 3)[places] for image in pair])
        grain = max(grain, noise_growth(*pair))
    old, new = np.array(samples, np.float32).swapaxes(0, 1)
    old_offsets, new_offsets = (
        old - old.mean(1, np.float64, keepdims=True),
        new - new.mean((0, 1), np.float64),
    )
    return Score(
        100 * palette_variance(new) / palette_variance(old),
        float(np.sqrt(np.square(new - old).sum(2).mean())),
        float(np.square(new_offsets).sum() / (old_offsets * new_offsets).sum()),
        grain,
    )

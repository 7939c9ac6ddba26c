"""How much a map stretches the colors around each of some colors."""

import numpy as np
from numpy.typing import NDArray

from palette_bary.color.arrays import LEVELS, ColorMap, Colors


def slopes_at(color_map: ColorMap, colors: Colors, step: float = 1 / LEVELS) -> NDArray[np.float32]:
    """Along each one's steepest direction."""
    points, nudges = colors[:, None], np.eye(3, dtype=np.float32) * np.float32(step)
    changes = color_map(points + nudges) - color_map(points)
    largest = np.linalg.eigvalsh(changes @ changes.mT)[:, -1]
    return np.asarray(np.sqrt(largest) / step, np.float32)

"""Puts a cloud in an order in which evenly spaced picks are a stratified sample."""

import numpy as np
from numpy.typing import NDArray

BITS = 10
# Each number below 2**BITS, with two zero bits put between each pair of its own.
SPREAD_BITS = np.sum([(np.arange(1 << BITS) >> bit & 1) << 3 * bit for bit in range(BITS)], 0)


def along_curve(points: NDArray[np.float32]) -> NDArray[np.float32]:
    """Sort (count, D) points along a Z-order curve through their three widest principal axes."""
    columns = np.ascontiguousarray(points.T)
    centered = columns - columns.mean(1, keepdims=True)
    axes = np.linalg.eigh(centered @ centered.T)[1].T[::-1][:3]
    # An eigenvector's sign is arbitrary, and like clouds should be sorted alike.
    axes = axes * np.where(axes @ np.sqrt(np.arange(1, len(columns) + 1)) < 0, -1, 1)[:, None]
    turned = axes.astype(np.float32) @ centered
    turned -= turned.min(1, keepdims=True)
    cells = (turned * (((1 << BITS) - 1) / max(float(turned.max()), 1e-30))).astype(np.intp)
    keys = np.arange(len(points), dtype=np.int64)  # The low bits break ties, and are the answer.
    for axis, cell in enumerate(cells):
        keys |= (SPREAD_BITS << 34 - axis)[cell]
    keys.sort()
    return points.take(keys & 0xFFFFFFFF, axis=0)


def thin(points: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """Exactly `count` points that stand for the cloud far better than a random draw would."""
    picks = ((np.arange(count) + 0.5) * (len(points) / count)).astype(np.intp)
    return along_curve(points).take(picks, axis=0)

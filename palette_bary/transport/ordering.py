"""Puts a cloud in an order in which evenly spaced picks are a stratified sample."""

import numpy as np
from numpy.typing import NDArray

BITS = 10  # Of a cell's number along each axis. Three such and a point's index fit in 64 bits.
REACH = 6  # Of the cells from the mean, in standard deviations along the widest axis.
# Each number below 2**BITS, with two zero bits put between each pair of its own.
SPREAD_BITS = np.sum([(np.arange(1 << BITS) >> bit & 1) << 3 * bit for bit in range(BITS)], 0)


def curve_order(points: NDArray[np.float32]) -> NDArray[np.int64]:
    """Of (count, D) points along a Z-order curve through their three widest principal axes."""
    centered = np.array(points.T, order="C")
    centered -= centered.mean(1, keepdims=True)
    axes = np.linalg.eigh(centered @ centered.T)[1].T[::-1][:3]
    # An eigenvector's sign is arbitrary, and like clouds should be sorted alike.
    axes = axes * np.where(axes @ np.sqrt(np.arange(1, len(centered) + 1)) < 0, -1, 1)[:, None]
    turned = axes.astype(np.float32) @ centered
    # Cells go by the mean and the spread, which like clouds share, and not by their outliers.
    turned *= (1 << BITS) / (2 * REACH * max(float(turned[0].std()), 1e-30))
    turned += 1 << BITS - 1
    keys = np.arange(len(points), dtype=np.int64)  # The low bits break ties, and are the answer.
    for axis, places in enumerate(turned):
        keys |= (SPREAD_BITS << 34 - axis).take(places.astype(np.intp), mode="clip")
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys


def thin(points: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """Exactly `count` points that stand for the cloud far better than a random draw would."""
    picks = ((np.arange(count) + 0.5) * (len(points) / count)).astype(np.intp)
    return points.take(curve_order(points)[picks], axis=0)

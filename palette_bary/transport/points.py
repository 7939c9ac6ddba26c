"""The caller's points, which may be arrays or tensors, and results in the same kind."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from palette_bary.errors import UsageError

Points = ArrayLike | Tensor
Sampler = Callable[[int, np.random.Generator], Points]
"""Given a count and a generator, returns that many fresh points as (count, D)."""


def checked_points(values: Points) -> Tensor:
    """(count, D) in single precision, on their own device. They may share the caller's memory."""
    if isinstance(values, Tensor):
        points = values.detach().float()
    else:  # torch takes no array that is read-only or reversed.
        points = torch.from_numpy(np.require(values, np.float32, ["C", "W", "E"]))
    if points.ndim != 2 or not points.numel():
        raise UsageError(f"a point cloud must have the shape (count, D), not {tuple(points.shape)}")
    if not is_finite(points):
        raise UsageError("a point cloud must not hold NaN or infinity")
    return points


def is_finite(values: Tensor) -> bool:
    """Many times as fast as testing each value."""
    return bool(torch.stack(values.aminmax()).isfinite().all())


class ArrayKind(NamedTuple):
    """A tensor's device and type of float. Without a device, it stands for NumPy's arrays."""

    device: torch.device | None = None
    dtype: torch.dtype = torch.float32

    @classmethod
    def of(cls, values: object) -> ArrayKind:
        if not isinstance(values, Tensor):
            return cls()
        return cls(values.device, values.dtype if values.is_floating_point() else torch.float32)

    def given(self, points: Tensor) -> NDArray[np.float32] | Tensor:
        return points.to(self.device, self.dtype) if self.device else points.cpu().numpy()

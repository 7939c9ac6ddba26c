"""One cloud's fitted maps, as a value that pickles."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from palette_bary.errors import DivergenceError, UsageError
from palette_bary.transport.devices import one_thread, side_by_side
from palette_bary.transport.points import Points, checked_points, is_finite

CPU_CHUNK, GPU_CHUNK = 1 << 13, 1 << 17  # A CPU wants to stay in cache.
CHUNK_DIMENSIONS = 16  # Points with more come in shorter chunks.


class NetworkPair(Protocol):
    """A method's networks for N clouds, on centered and scaled points (N, D, B)."""

    def forward(self, x: Tensor) -> Tensor: ...
    def backward(self, y: Tensor) -> Tensor: ...
    def only(self, clouds: list[int], device: torch.device | None = None) -> NetworkPair: ...


class ConvexFunctions(Protocol):
    """N convex functions."""

    def gradient(self, points: Tensor) -> Tensor: ...
    def only(self, clouds: list[int], device: torch.device | None = None) -> ConvexFunctions: ...


class GradientPair(NamedTuple):
    """Each way is the gradient of a network of its own."""

    psi: ConvexFunctions
    phi: ConvexFunctions

    def forward(self, x: Tensor) -> Tensor:
        return self.psi.gradient(x)

    def backward(self, y: Tensor) -> Tensor:
        return self.phi.gradient(y)

    def only(self, clouds: list[int], device: torch.device | None = None) -> GradientPair:
        return GradientPair(self.psi.only(clouds, device), self.phi.only(clouds, device))


@dataclass(frozen=True, eq=False)
class CloudMaps:
    """From one cloud to the target and back, on (count, D) points in the data's units."""

    pair: NetworkPair
    mean: Tensor  # (D, 1)
    target_mean: Tensor
    unit: float

    def forward(self, points: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.sent(points).cpu().numpy()

    def backward(self, points: NDArray[np.float32]) -> NDArray[np.float32]:
        return self.sent(points, back=True).cpu().numpy()

    def sent(self, points: Points, back: bool = False) -> Tensor:
        """The result is on the maps' device."""
        function = self.pair.backward if back else self.pair.forward
        old_mean, new_mean = (
            (self.target_mean, self.mean) if back else (self.mean, self.target_mean)
        )
        dimension = len(old_mean)

        def mapped(chunk: Tensor) -> Tensor:
            scaled = (chunk.T[None].contiguous() - old_mean) / self.unit
            return (function(scaled) * self.unit + new_mean)[0].T

        with one_thread():
            cloud = checked_points(points).to(old_mean.device)
        if cloud.shape[1] != dimension:
            raise UsageError(f"points must have {dimension} columns, not {cloud.shape[1]}")
        size = (CPU_CHUNK if cloud.is_cpu else GPU_CHUNK) // math.ceil(dimension / CHUNK_DIMENSIONS)
        chunks = side_by_side(mapped, cloud.split(size))
        with one_thread():
            result = torch.cat(chunks).contiguous()
            if not is_finite(result):
                raise DivergenceError("no place was found for some points; they may be too far out")
        return result

"""One cloud's fitted maps, as a value that pickles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from palette_bary.errors import UsageError
from palette_bary.transport.sampling import checked_points

CPU_CHUNK, GPU_CHUNK = 1 << 13, 1 << 17  # A CPU wants to stay in cache.


class Pair(Protocol):
    """A method's networks for N clouds, on centered and scaled points (N, D, B)."""

    def forward(self, x: Tensor) -> Tensor: ...
    def backward(self, y: Tensor) -> Tensor: ...
    def only(self, clouds: list[int], device: torch.device | None = None) -> "Pair": ...


@dataclass(frozen=True, eq=False)
class CloudMaps:
    """From one cloud to the center and back, on (count, D) points in the data's units."""

    pair: Pair
    mean: Tensor  # (D, 1)
    center_mean: Tensor
    unit: float

    def forward(self, points: ArrayLike) -> NDArray[np.float32]:
        return self._mapped(self.pair.forward, points, self.mean, self.center_mean)

    def backward(self, points: ArrayLike) -> NDArray[np.float32]:
        return self._mapped(self.pair.backward, points, self.center_mean, self.mean)

    def on_cpu(self) -> "CloudMaps":
        if self.mean.is_cpu:
            return self
        pair = self.pair.only([0], torch.device("cpu"))
        return replace(self, pair=pair, mean=self.mean.cpu(), center_mean=self.center_mean.cpu())

    @torch.no_grad()
    def _mapped(
        self,
        function: Callable[[Tensor], Tensor],
        points: ArrayLike,
        old_mean: Tensor,
        new_mean: Tensor,
    ) -> NDArray[np.float32]:
        cloud, dimension = checked_points(points), len(old_mean)
        if cloud.shape[1] != dimension:
            raise UsageError(f"points must have {dimension} columns, not {cloud.shape[1]}")
        columns = torch.tensor(cloud, device=old_mean.device).T[None].contiguous()
        scaled = (columns - old_mean) / self.unit
        chunks = scaled.split(CPU_CHUNK if scaled.is_cpu else GPU_CHUNK, 2)
        mapped = torch.cat([function(chunk) for chunk in chunks], 2)
        return (mapped * self.unit + new_mean)[0].T.contiguous().cpu().numpy()

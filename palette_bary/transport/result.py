"""A fitted barycenter: its maps, its samples, and how good it is."""

from dataclasses import dataclass, field
from typing import Any, overload

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from palette_bary.errors import DivergenceError
from palette_bary.transport.maps import CloudMaps
from palette_bary.transport.ordering import thin
from palette_bary.transport.points import ArrayKind, Points
from palette_bary.transport.problem import Problem
from palette_bary.transport.verdict import CONVERGED, PROBE, CloudFit


@dataclass(frozen=True)
class Barycenter:
    """Optimal maps between each cloud and the barycenter (or the target, after `transport_to`).

    Figures are mean squared distances in the data's units. `cost`, `mismatch` and `cycle_error`
    are the clouds' own, averaged with the weights.

    Attributes:
        clouds: Each cloud's figures and verdict.
        congruence_error: How far a barycenter point is from the mean of its images in the clouds.
    """

    clouds: tuple[CloudFit, ...]
    congruence_error: float
    _problem: Problem = field(repr=False)

    @property
    def cost(self) -> float:
        """The estimate of sum_n a_n W2^2(P_n, Q)."""
        return self._mean([cloud.cost for cloud in self.clouds])

    @property
    def mismatch(self) -> float:
        return self._mean([cloud.mismatch for cloud in self.clouds])

    @property
    def cycle_error(self) -> float:
        return self._mean([cloud.cycle_error for cloud in self.clouds])

    @property
    def converged(self) -> bool:
        """Whether every cloud has, and the congruence error is under 1% of the variance too."""
        is_congruent = self.congruence_error < CONVERGED * self._problem.variance
        return is_congruent and all(cloud.converged for cloud in self.clouds)

    @property
    def steps(self) -> int:
        return max(cloud.steps for cloud in self.clouds)

    @property
    def device(self) -> str:
        return str(self._problem.device)

    @overload
    def to_barycenter(self, index: int, points: Tensor) -> Tensor: ...
    @overload
    def to_barycenter(self, index: int, points: ArrayLike) -> NDArray[np.float32]: ...
    def to_barycenter(self, index: int, points: Points) -> NDArray[np.float32] | Tensor:
        """Send (count, D) points from the cloud `index` to the barycenter.

        A tensor gives a tensor, on its own device and with its own type of float.
        """
        return ArrayKind.of(points).given(self._maps(index).sent(points))

    @overload
    def from_barycenter(self, index: int, points: Tensor) -> Tensor: ...
    @overload
    def from_barycenter(self, index: int, points: ArrayLike) -> NDArray[np.float32]: ...
    def from_barycenter(self, index: int, points: Points) -> NDArray[np.float32] | Tensor:
        """Send (count, D) points from the barycenter to the cloud `index`."""
        return ArrayKind.of(points).given(self._maps(index).sent(points, back=True))

    def sample(self, count: int, seed: int = 0) -> Any:
        """(count, D) points of the barycenter: the clouds' push-forwards, mixed by weight.

        They are an array or a tensor, as the first cloud was.
        """
        problem = self._problem
        ends = np.rint(np.cumsum(problem.weights.tolist()) * count).astype(int)
        sizes = np.diff([0, *ends[:-1], count])
        clouds = (problem.source.even(max(PROBE, count)) * problem.unit + problem.means).mT.cpu()
        parts = [
            self.to_barycenter(index, thin(clouds[index].numpy(), size))
            for index, size in enumerate(sizes)
            if size > 0
        ]
        mixed = np.random.default_rng(seed).permutation(np.concatenate(parts))
        return problem.kind.given(torch.from_numpy(mixed))

    def _mean(self, values: list[float]) -> float:
        return float(np.dot(self._problem.weights.tolist(), values))

    def _maps(self, index: int) -> CloudMaps:
        if self.clouds[index].diverged:
            raise DivergenceError(clouds=[index])
        return self.clouds[index].maps_on(self._problem.device)

"""A fitted barycenter: its maps, its samples, and how good it is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from palette_bary.errors import UsageError
from palette_bary.transport.ordering import thin
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import checked_points, evenly_weighted

PROBE = 2048
DIRECTIONS = 12
# A fit has converged when each error is under this share of the center's variance.
CONVERGED = 0.01


class Trainer(Protocol):
    """A method's networks, on centered and scaled points (N, D, B), or (1, D, B) with an index."""

    def step(self, step: int, progress: float) -> None: ...
    def forward(self, x: Tensor, index: int | None = None) -> Tensor: ...
    def backward(self, y: Tensor, index: int | None = None) -> Tensor: ...


class Errors(NamedTuple):
    """Mean squared distances in the data's units, averaged over the clouds with their weights."""

    cost: float
    mismatch: float
    cycle: float
    congruence: float


def mismatch_gaps(problem: Problem, points: Tensor) -> Tensor:
    """Quantile differences along fixed directions, between (N, D, PROBE) points and the center."""
    dimension = problem.dimension
    axes = torch.from_numpy(np.random.default_rng(0).standard_normal((DIRECTIONS, dimension)))
    axes = problem.on_device(
        axes / axes.norm(dim=1, keepdim=True) * (dimension / DIRECTIONS) ** 0.5
    )

    def quantiles(cloud: Tensor) -> Tensor:
        return (axes @ cloud).sort(2).values.unflatten(2, (-1, 16)).mean(3)

    own = quantiles(points)
    return own - (quantiles(problem.target.even(PROBE)) if problem.target else problem.mean(own))


def mean_square(problem: Problem, gaps: Tensor) -> float:
    return float(problem.mean(gaps.square()).mean(2).sum()) * problem.unit**2


def measure(problem: Problem, trainer: Trainer) -> Errors:
    x = problem.source.even(PROBE)
    y = trainer.forward(x)
    incongruence = torch.zeros_like(y)
    if not problem.target:
        mix = problem.mix(evenly_weighted(y), 0).points
        incongruence = problem.mean(trainer.backward(mix.expand_as(y))) - mix
    moves = y - x + (problem.center_mean - problem.means) / problem.unit
    gaps = (moves, mismatch_gaps(problem, y), trainer.backward(y) - x, incongruence)
    return Errors(*(mean_square(problem, gap) for gap in gaps))


@dataclass(frozen=True)
class Barycenter:
    """Optimal maps between each cloud and the barycenter (or the target, after `transport_to`).

    The four figures are mean squared distances in the data's units, averaged with the weights.

    Attributes:
        cost: How far the points move: the estimate of sum_n a_n W2^2(P_n, Q).
        mismatch: The sliced Wasserstein distance left between the push-forwards.
        cycle_error: How far a point is from itself after going to the barycenter and back.
        congruence_error: How far a barycenter point is from the mean of its images in the clouds.
        converged: Whether the three errors are each under 1% of the barycenter's variance.
        steps: The training steps that were taken.
    """

    cost: float
    mismatch: float
    cycle_error: float
    congruence_error: float
    converged: bool
    steps: int
    device: str
    _problem: Problem = field(repr=False)
    _trainer: Trainer = field(repr=False)

    def to_barycenter(self, index: int, points: ArrayLike) -> NDArray[np.float32]:
        """Send (count, D) points from the cloud `index` to the barycenter."""
        means = self._problem.means[index], self._problem.center_mean
        return self._mapped(self._trainer.forward, index, points, *means)

    def from_barycenter(self, index: int, points: ArrayLike) -> NDArray[np.float32]:
        """Send (count, D) points from the barycenter to the cloud `index`."""
        means = self._problem.center_mean, self._problem.means[index]
        return self._mapped(self._trainer.backward, index, points, *means)

    def sample(self, count: int, seed: int = 0) -> NDArray[np.float32]:
        """(count, D) points of the barycenter: the clouds' push-forwards, mixed by weight."""
        problem = self._problem
        ends = np.rint(np.cumsum(problem.weights.tolist()) * count).astype(int)
        sizes = np.diff([0, *ends[:-1], count])
        clouds = (problem.source.even(max(PROBE, count)) * problem.unit + problem.means).mT.cpu()
        parts = [
            self.to_barycenter(index, thin(clouds[index].numpy(), size))
            for index, size in enumerate(sizes)
            if size > 0
        ]
        return np.random.default_rng(seed).permutation(np.concatenate(parts))

    @torch.no_grad()
    def _mapped(
        self,
        function: Callable[[Tensor, int], Tensor],
        index: int,
        points: ArrayLike,
        old_mean: Tensor,
        new_mean: Tensor,
    ) -> NDArray[np.float32]:
        problem, cloud = self._problem, checked_points(points)
        if cloud.shape[1] != problem.dimension:
            raise UsageError(f"points must have {problem.dimension} columns, not {cloud.shape[1]}")
        scaled = (
            problem.on_device(torch.tensor(cloud)).T[None].contiguous() - old_mean
        ) / problem.unit
        chunk = 8192 if problem.device.type == "cpu" else 1 << 17  # A CPU wants to stay in cache.
        parts = [function(part, index % problem.count) for part in scaled.split(chunk, 2)]
        return (torch.cat(parts, 2) * problem.unit + new_mean)[0].T.contiguous().cpu().numpy()

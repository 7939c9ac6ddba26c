"""A barycenter or matching problem, centered and scaled for training."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np
import torch
from torch import Tensor

from palette_bary.errors import UsageError
from palette_bary.transport import gaussian
from palette_bary.transport.points import Points, Sampler
from palette_bary.transport.sampling import GOLDEN, Batch, Distributions, evenly_weighted
from palette_bary.transport.settings import Solver
from palette_bary.weights import normalized

# Added to each covariance, as a share of the target's mean variance, so that flat clouds invert.
RIDGE = 1e-3
ANCHOR_POINTS = 1 << 12  # How many fill the anchor's cube. Each step takes a few.


class Problem:
    """Each cloud is centered, and all share one scale. Whitening would change the problem.

    The *target* is where the clouds are sent: a fixed one if that is given, or their barycenter.
    """

    def __init__(
        self,
        clouds: Sequence[Points | Sampler],
        weights: Sequence[float] | None,
        target: Points | Sampler | None,
        solver: Solver,
        device: torch.device,
    ) -> None:
        if not len(clouds):
            raise UsageError("at least one point cloud is needed")
        self.device, self.batch = device, solver.batch
        self.rng, source_rng, target_rng = (np.random.default_rng(solver.seed) for _ in range(3))
        shares = torch.from_numpy(np.array(normalized(weights, len(clouds)), float))
        inputs = Distributions(clouds, source_rng.spawn(1)[0])
        fixed = None if target is None else Distributions([target], target_rng.spawn(1)[0])
        self.count, self.dimension = inputs.means.shape[:2]
        self.kind = inputs.kind
        if fixed and fixed.means.shape[1] != self.dimension:
            raise UsageError("the target must have the dimension of the clouds")

        targets, mix = (fixed, shares.new_ones(1)) if fixed else (inputs, shares)
        variance = float(mix @ targets.covariances.diagonal(dim1=1, dim2=2).mean(1))
        self.anchor, self.anchor_batch = solver.anchor, solver.batch // 8
        if self.anchor:
            cube_variance = (self.anchor.high - self.anchor.low) ** 2 / 12  # Being uniform.
            variance += RIDGE * cube_variance
            # Far points have great leverage on the map of a small cloud, so they must weigh less.
            self.anchor_mass = self.anchor.mass * min(1.0, variance / cube_variance)
        self.unit = variance**0.5 or 1.0
        ridge = RIDGE * gaussian.identity(self.dimension)
        self.covariances = inputs.covariances / self.unit**2 + ridge
        self.target_covariance = gaussian.barycenter_covariance(
            targets.covariances / self.unit**2 + ridge, mix
        )
        self.means = self.on_device(inputs.means)
        self.target_mean = self.on_device((mix[:, None, None] * targets.means).sum(0, True))
        self.weights = self.on_device(shares)
        self.source = inputs.source(self.unit, solver.batch, device)
        self.fixed_target = fixed.source(self.unit, solver.batch, device) if fixed else None

        if self.anchor:
            sobol = torch.quasirandom.SobolEngine(self.dimension, scramble=False)
            spots = (
                sobol.draw(ANCHOR_POINTS).T.cpu() + torch.from_numpy(self.rng.random(1))
            ).frac()
            span = self.anchor.high - self.anchor.low
            self.anchor_points = self.on_device(self.anchor.low + span * spots)

    def only(self, clouds: list[int]) -> Problem:
        """Some of the clouds. With a fixed target, each is a problem of its own."""
        part = copy(self)
        part.count, part.source = len(clouds), self.source.only(clouds)
        part.means, part.covariances = self.means[clouds], self.covariances[clouds]
        part.weights = self.weights[clouds] / self.weights[clouds].sum()
        return part

    @property
    def variance(self) -> float:
        """The target's, in the data's units."""
        return float(self.target_covariance.trace()) * self.unit**2

    def on_device(self, values: Tensor) -> Tensor:
        return values.to(self.device, torch.float32)

    def mix(self, pushed: Batch, step: int) -> Batch:
        """One batch (1, D, B) from the weighted mixture of the push-forwards."""
        slots = torch.arange(pushed.masses.shape[1], device=self.device)
        turns = (slots * GOLDEN + step * 2**0.5 % 1).frac()  # Irrational strides never repeat.
        owners = torch.searchsorted(self.weights.cumsum(0)[:-1], turns, right=True)
        masses = pushed.masses[owners, slots]
        return Batch(pushed.points[owners, :, slots].T[None], masses[None] / masses.sum())

    def cloud_batch(self, step: int) -> Batch:
        """Points of each cloud, and then any anchors."""
        return self._with_anchors(self.source.draw(step), self.means, step)

    def target_batch(self, pushed: Batch, step: int, backward: Callable[[Tensor], Tensor]) -> Batch:
        """Points of the fixed target, or the mix moved to its inverse maps' mean.

        Any anchors are at the end of `pushed`. They don't join the mix, but stay where they were.
        """
        if self.fixed_target:
            points, masses = self.fixed_target.draw(step)
        else:
            without_anchors = Batch(*(part[..., : self.batch] for part in pushed))
            points, masses = self.mix(without_anchors, step)
            points = self.mean(backward(points.expand(self.count, -1, -1)))
        target = Batch(points.expand(self.count, -1, -1), masses.expand(self.count, -1))
        return self._with_anchors(target, self.target_mean, step)

    def mean(self, values: Tensor) -> Tensor:
        """The weighted mean of (N, D, B) over the clouds, as (1, D, B)."""
        return (self.weights[:, None, None] * values).sum(0, keepdim=True)

    def _with_anchors(self, batch: Batch, origin: Tensor, step: int) -> Batch:
        """The step's few anchor points, in the coordinates of a batch that is centered there."""
        if not self.anchor:
            return batch
        first = step % max(1, ANCHOR_POINTS // self.anchor_batch) * self.anchor_batch
        points = (self.anchor_points[:, first : first + self.anchor_batch] - origin) / self.unit
        return batch.joined(evenly_weighted(points.expand(self.count, -1, -1), self.anchor_mass))

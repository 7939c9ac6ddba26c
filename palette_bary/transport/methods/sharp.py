"""The method for clouds with gaps: each forward potential is one wide, sharp log-sum-exp.

Its creases tear a cloud apart, where the default's smooth maps would smear it.
"""

from copy import copy
from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport import gaussian
from palette_bary.transport.maps import GradientPair
from palette_bary.transport.methods.tensors import LN2, LOWEST_EXPONENT, with_ones
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import evenly_weighted
from palette_bary.transport.settings import SharpMethod

FIRST_BLUR = 0.4  # Mass travels about one blur in a step, so it starts wide.
SHARPENING = 2 / 3  # The share of the steps in which the blur falls to its last value.
OFFSET_RATE, MOMENTUM = 0.5, 0.9  # Of the Sinkhorn steps.
MOST_SURPLUS = 10.0  # In fair shares: the most that a site's excess counts in one step.
SITE_RATE, MEMORY = 0.04, 0.8  # Of the sites' moves, and of the running mean of what they draw.


class SoftMaxima(NamedTuple):
    """N convex functions f(x) = t logsumexp_j((slope_j'x - offset_j) / t), on points (N, D, B)."""

    slopes: Tensor  # (N, M, D)
    offsets: Tensor  # (N, M, 1)
    softness: Tensor  # (N, 1, 1): t

    def planes(self, points: Tensor) -> Tensor:
        return torch.baddbmm(-self.offsets, self.slopes, points)

    def shares(self, points: Tensor) -> Tensor:
        """(N, M, B): the softmax."""
        planes = self.planes(points)
        exponents = planes.sub_(planes.amax(1, keepdim=True)).div_(LN2 * self.softness)
        terms = exponents.clamp_min_(LOWEST_EXPONENT).exp2_()
        return terms.div_(terms.sum(1, keepdim=True))

    def gradient(self, points: Tensor) -> Tensor:
        return self.slopes.mT @ self.shares(points)

    def conjugate(self, points: Tensor) -> SoftMaxima:
        """As far as the functions' values at these points tell."""
        return SoftMaxima(points.mT, self.planes(points).amax(1)[..., None], self.softness)

    def only(self, clouds: list[int], device: torch.device | None = None) -> SoftMaxima:
        return SoftMaxima(*(part[clouds].to(device) for part in self))


class SharpTrainer:
    """All clouds' potentials have the same slopes, which are *sites* in the target."""

    def __init__(self, problem: Problem, method: SharpMethod) -> None:
        self.problem, self.method = problem, method
        back = gaussian.linear_map(problem.target_covariance, problem.covariances)
        if problem.fixed_target:
            sites = problem.fixed_target.even(method.units)
        else:
            pushed = problem.on_device(gaussian.power(back, -1)) @ problem.source.even(method.units)
            sites = problem.mix(evenly_weighted(pushed), 0).points
        sites = sites.mT.repeat(problem.count, 1, 1)
        sources = sites @ problem.on_device(back)
        variances = problem.covariances.diagonal(dim1=1, dim2=2).mean(1)
        self.spreads = problem.on_device(variances.sqrt())[:, None, None]
        offsets = (sites * sources).sum(2, keepdim=True) / 2
        self.psi = SoftMaxima(sites, offsets, self.spreads * FIRST_BLUR**2)
        self.momentum = torch.zeros_like(offsets)
        # What each site has drawn lately: the sum of the points, and their mass.
        self.drawn = with_ones(sources.mT).mT

    @property
    def pair(self) -> GradientPair:
        phi = self.psi.conjugate(self.problem.source.even(self.method.units))
        return GradientPair(self.psi, phi)

    def only(self, clouds: list[int]) -> SharpTrainer:
        """For a fixed target, whose sites don't move."""
        part = copy(self)
        part.problem, part.psi = self.problem.only(clouds), self.psi.only(clouds)
        part.spreads, part.momentum = self.spreads[clouds], self.momentum[clouds]
        return part

    def step(self, step: int, progress: float, pace: float) -> None:
        """A site that draws more than its share of a cloud gets a higher offset, as by Sinkhorn."""
        units, psi = self.method.units, self.psi
        blur = FIRST_BLUR * (self.method.blur / FIRST_BLUR) ** min(1, progress / SHARPENING)
        torch.mul(self.spreads, blur**2, out=psi.softness)
        x, masses = self.problem.source.draw(step)
        drawn = psi.shares(x) @ (with_ones(x) * units * masses[:, None]).mT
        self.momentum.mul_(MOMENTUM).add_((drawn[..., -1:] - 1).clamp_max(MOST_SURPLUS))
        rate = pace * min(1, self.problem.batch / units)
        psi.offsets.add_(OFFSET_RATE * rate * psi.softness * self.momentum)
        if not self.problem.fixed_target:
            self.drawn.lerp_(drawn, 1 - MEMORY)
            self._move_sites(SITE_RATE * pace)

    def _move_sites(self, rate: float) -> None:
        """Congruence: each site goes toward the weighted mean of what it draws from the clouds."""
        sources = self.drawn[..., :-1] / self.drawn[..., -1:]
        change = rate * self.problem.mean(sources - self.psi.slopes)
        self.psi.slopes.add_(change)
        # Each plane turns about the points that it draws, so that it keeps them.
        self.psi.offsets.add_((change * sources).sum(2, keepdim=True))

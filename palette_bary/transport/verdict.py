"""How good a fit is, cloud by cloud. Figures are mean squared distances in the data's units."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport.devices import plain_modes
from palette_bary.transport.maps import CloudMaps, NetworkPair
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import evenly_weighted

PROBE = 2048  # The most points of a cloud that a fit is measured on.
QUANTILE_POINTS = 16  # So many sorted points are averaged into each quantile.
DIRECTIONS = 12  # Of the sliced distance.
# An error is small when it is under this share of the target's variance.
CONVERGED = 0.01


@dataclass(frozen=True)
class CloudFit:
    """One cloud's part of a fit.

    Attributes:
        cost: How far its points move.
        mismatch: The sliced Wasserstein distance left between its push-forward and the target.
        cycle_error: How far a point is from itself after going to the target and back.
        converged: Whether those two errors are each under 1% of the target's variance.
        diverged: Whether training broke down, so that its maps can't be used.
        steps: The training steps that it took.
    """

    cost: float
    mismatch: float
    cycle_error: float
    converged: bool
    diverged: bool
    steps: int
    maps_on: Callable[[torch.device | str], CloudMaps] = field(repr=False)


@plain_modes()
def maps_of(
    problem: Problem, pair: NetworkPair, cloud: int, device: torch.device | str
) -> CloudMaps:
    """Copied out of the batch only when they are wanted, since most verdicts are not the last."""
    means = problem.means[cloud].to(device), problem.target_mean[0].to(device)
    return CloudMaps(pair.only([cloud], torch.device(device)), *means, problem.unit)


def probe_of(problem: Problem) -> Tensor:
    """The points that a fit is measured on. A light fit is measured lightly."""
    return problem.source.even(min(PROBE, max(512, 4 * problem.batch // 256 * 256)))


def mean_squares(problem: Problem, gaps: Tensor) -> list[float]:
    return (gaps.square().mean(2).sum(1) * problem.unit**2).tolist()


def mismatches(problem: Problem, points: Tensor) -> list[float]:
    """Between (N, D, count) points and the target, by their quantiles along fixed directions."""
    dimension = problem.dimension
    axes = torch.from_numpy(np.random.default_rng(0).standard_normal((DIRECTIONS, dimension)))
    axes = problem.on_device(
        axes / axes.norm(dim=1, keepdim=True) * (dimension / DIRECTIONS) ** 0.5
    )

    def quantiles(cloud: Tensor) -> Tensor:
        ordered = np.sort((axes @ cloud).cpu().numpy())  # Ten times as fast as torch on a CPU.
        means = ordered.reshape(*ordered.shape[:2], -1, QUANTILE_POINTS).mean(3)
        return problem.on_device(torch.from_numpy(means))

    reached, fixed = quantiles(points), problem.fixed_target
    target = quantiles(fixed.even(points.shape[2])) if fixed else problem.mean(reached)
    return mean_squares(problem, reached - target)


def judge(problem: Problem, pair: NetworkPair, steps: int) -> tuple[list[CloudFit], float]:
    """Each cloud's verdict, and the congruence error that they share."""
    x = probe_of(problem)
    y = pair.forward(x)
    costs = mean_squares(problem, y - x + (problem.target_mean - problem.means) / problem.unit)
    cycle_errors = mean_squares(problem, pair.backward(y) - x)
    after, untrained = mismatches(problem, y), mismatches(problem, x)
    fits, variance = [], problem.variance
    for cloud in range(problem.count):
        errors = costs[cloud], after[cloud], cycle_errors[cloud]
        # Sliding the cloud onto the target's mean is the least that a fit should achieve.
        is_worse = after[cloud] > 2 * untrained[cloud] + 0.1 * variance
        diverged = is_worse or not all(map(math.isfinite, errors))
        converged = not diverged and max(errors[1:]) < CONVERGED * variance
        maps_on = partial(maps_of, problem, pair, cloud)
        fits.append(CloudFit(*errors, converged, diverged, steps, maps_on))
    if problem.fixed_target:
        return fits, 0.0
    mix = problem.mix(evenly_weighted(y), 0).points
    (congruence,) = mean_squares(problem, problem.mean(pair.backward(mix.expand_as(y))) - mix)
    return fits, congruence

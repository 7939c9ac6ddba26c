"""Trains one ridge network for each cloud. The way to the target is its inverse."""

from copy import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport import gaussian
from palette_bary.transport.methods.ridge import optimizer, secant
from palette_bary.transport.methods.ridge.network import RidgePotentials
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import Batch
from palette_bary.transport.settings import DefaultMethod

RIDGES_PER_DIMENSION = 4  # Unless the method gives a number.
CAUTION = 0.5  # The blocks all step at once, and know nothing of each other.
PRECISION = 1e-3  # Of the final map's inversion, in the target's spreads.
TRAINING_PRECISION, TRAINING_STEPS = 0.02, 12  # In training, a rough one will do.


class RidgePair(NamedTuple):
    """phi_n's gradient sends the target to cloud n, and the way there is its inverse.

    phi sees the target's points whitened, as w. Its gradients are then those at y times `root`.
    """

    phi: RidgePotentials
    root: Tensor  # (D, D): y = root w
    whitener: Tensor

    def forward(self, x: Tensor) -> Tensor:
        found, is_unsettled = secant.solve(self.phi, self.root.T @ x, PRECISION)
        return (self.root @ found).masked_fill_(is_unsettled, torch.nan)

    def backward(self, y: Tensor) -> Tensor:
        return self.whitener.T @ self.phi.gradient(self.whitener @ y)

    def only(self, clouds: list[int], device: torch.device | None = None) -> RidgePair:
        phi = self.phi.only(clouds, device)
        return RidgePair(phi, self.root.to(device), self.whitener.to(device))


class RidgeTrainer:
    def __init__(self, problem: Problem, method: DefaultMethod) -> None:
        self.problem, self.method = problem, method
        dimension, device = problem.dimension, problem.device
        if method.start == "gaussian":
            back = gaussian.linear_map(problem.target_covariance, problem.covariances)
        else:
            back = gaussian.identity(dimension).double().expand_as(problem.covariances)
        # On the principal axes, rounding in a wide direction can't swamp a narrow one.
        variances, axes = torch.linalg.eigh(problem.target_covariance)
        root, whitener = axes * variances.sqrt(), (axes / variances.sqrt()).T
        count = method.ridges or RIDGES_PER_DIMENSION * dimension
        spots = torch.from_numpy(np.random.default_rng(0).standard_normal((count, dimension)))
        floor, quadratic = variances.diag() / method.max_slope, root.T @ back @ root
        phi = RidgePotentials(floor.to(device), quadratic.to(device), problem.on_device(spots))
        self.pair = RidgePair(phi, problem.on_device(root), problem.on_device(whitener))

    def only(self, clouds: list[int]) -> RidgeTrainer:
        part = copy(self)
        part.problem, part.pair = self.problem.only(clouds), self.pair.only(clouds)
        return part

    def step(self, step: int, progress: float, pace: float) -> None:
        phi, root, whitener = self.pair
        inputs = self.problem.cloud_batch(step)
        pushed, _ = secant.solve(phi, root.T @ inputs.points, TRAINING_PRECISION, TRAINING_STEPS)

        unwhitened = Batch(root @ pushed, inputs.masses)
        target = self.problem.target_batch(unwhitened, step, self.pair.backward)
        target = Batch(whitener @ target.points, target.masses)
        # A long, slow end averages out the noise of so many parameters.
        rate = CAUTION * self.method.rate * pace**1.5
        optimizer.descend(phi, target, Batch(pushed, inputs.masses), rate, step)

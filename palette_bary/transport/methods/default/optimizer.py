"""Gauss-Newton steps, damped by Adam's estimate of each parameter's gradient size."""

from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport.methods.default.network import Potentials
from palette_bary.transport.methods.tensors import with_only

MOMENTUM = 0.5  # Adam's first beta.
SQUARES_MEMORY = 0.72  # And its second.
DAMPING = 0.1  # Times each parameter's RMS gradient.
LEAST_DAMPING = 1e-6  # For a parameter that has had no gradient.
CURVATURE_MEMORY = 0.55  # The old curvature's share in each new one.
TRUST_RADIUS = 0.15  # The longest step, as the predicted RMS move of the scaled points.
SURGE = 2.0  # A step may move the map this many times as far as recent ones did.


def padded(values: Tensor, sides: int) -> Tensor:
    """A copy whose rows all start on a cache line.

    LAPACK's rounding depends on that, so a network would otherwise notice its place in the batch.
    """
    return torch.nn.functional.pad(values, (0, -values.shape[-1] % 16) * sides)


class Probe(NamedTuple):
    """A few typical inputs and the gradients there, on which a step's real effect is checked."""

    points: Tensor
    gradients: Tensor


class DampedGaussNewton:
    """Each step solves (G + damping * diag(rms gradient)) step = momentum.

    G makes well-determined directions converge in a few steps. The damping keeps the others to an
    Adam-sized step. The first step must be given a curvature G. Networks don't affect each other's
    steps.
    """

    def __init__(self, potentials: Potentials) -> None:
        self.potentials = potentials
        self.momentum = torch.zeros_like(potentials.parameters)
        self.squares = torch.zeros_like(potentials.parameters)
        self.steps = self.curvatures = 0
        self.curvature: Tensor | None = None
        self.usual_move: Tensor | None = None

    def only(self, clouds: list[int]) -> DampedGaussNewton:
        """An optimizer that goes on with copies of some of the networks."""
        part = with_only(self, clouds)
        part.potentials = self.potentials.only(clouds)
        return part

    def step(self, gradient: Tensor, rate: float, curvature: Tensor | None, probe: Probe) -> None:
        self.steps += 1
        self.momentum.lerp_(gradient, 1 - MOMENTUM)
        self.squares.lerp_(gradient.square(), max(1 - SQUARES_MEMORY, 1 / self.steps))
        if curvature is not None:
            self._factorize(curvature)
        momentum = padded(self.momentum, sides=1)[..., None]
        half = torch.linalg.solve_triangular(self.factor, momentum, upper=False)
        change = torch.linalg.solve_triangular(self.factor.mT, half, upper=True)
        change = change[:, : gradient.shape[1], 0]
        change *= (TRUST_RADIUS / half.square().sum(1).sqrt()).clamp_max(1)
        self._move(rate * change / change.abs().amax(1, keepdim=True).clamp_min(1), probe)

    def _move(self, change: Tensor, probe: Probe) -> None:
        """Take the step, but cut it short if it moves the map far more than recent ones did.

        That happens when a dormant unit wakes up, which the last curvature could not foresee.
        """
        potentials = self.potentials
        potentials.parameters -= change
        potentials.refresh()
        moves = potentials.gradient(probe.points) - probe.gradients
        moved = moves.square().mean((1, 2)).sqrt()[:, None] + 1e-5
        if self.usual_move is None:
            self.usual_move = moved
        kept = (SURGE * self.usual_move / moved).clamp_max(1)
        self.usual_move = self.usual_move.lerp(kept * moved, 0.15)  # A running mean.
        potentials.parameters += (1 - kept) * change
        potentials.refresh()

    def _factorize(self, curvature: Tensor) -> None:
        self.curvatures += 1
        if self.curvature is not None:
            curvature = curvature.lerp_(self.curvature, CURVATURE_MEMORY)
        self.curvature, damped = curvature, padded(curvature, sides=2)
        # The relative term keeps the matrix positive definite in single precision.
        diagonal = damped.diagonal(dim1=1, dim2=2)
        diagonal.mul_(1 + 1e-4).add_(DAMPING * padded(self.squares, sides=1).sqrt() + LEAST_DAMPING)
        self.factor: Tensor = torch.linalg.cholesky_ex(damped).L

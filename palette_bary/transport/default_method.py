"""The default method: paired one-layer ICNNs. docs/method.md derives the objective."""

import math

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport import conjugate, gaussian
from palette_bary.transport.icnn import Potentials
from palette_bary.transport.optimizer import DampedGaussNewton
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import Batch
from palette_bary.transport.settings import DefaultMethod

# Up to this dimension, Hessians and Gauss-Newton matrices are cheap enough to use.
SECOND_ORDER_DIMENSIONS = 8
GUESSER_SHAPE = (4, 4)
GUESSER_FLOOR = 0.05
CURVATURE_EVERY = 6
CURVATURE_POINTS = 144
SHARPNESS = 1.6
START_BEND = 0.4  # The share of the first slope that comes from the units, not the quadratic.


def initial_potentials(
    linear: Tensor,
    covariance: Tensor,
    floor: float,
    shape: tuple[int, int],
    bend: float,
    problem: Problem,
) -> Potentials:
    """Potentials whose gradients are near `linear`, with units spread over N(0, covariance)."""
    groups, units = shape
    dimension = problem.dimension
    root = gaussian.power(linear - floor * torch.eye(dimension), 0.5, low=0.02)
    frame = gaussian.power(covariance, -0.25)
    potentials = Potentials(problem.on_device(root), problem.on_device(frame), floor, groups, units)
    # The units' places are the same for every seed, which keeps the seeds' maps close.
    noise = torch.from_numpy(np.random.default_rng(0).standard_normal((groups * units, dimension)))
    spots = noise @ gaussian.power(covariance, 0.25)
    terms = torch.cat([spots, -spots.square().sum(-1, keepdim=True) / 2], -1).unflatten(-2, shape)
    sharpness = SHARPNESS * (3 / max(3, dimension)) ** 0.5
    weights, log_heights, mix, shift = potentials.parts()
    weights[:] = problem.on_device(
        sharpness * (terms - terms.mean(-2, keepdim=True)).flatten(-3, -2)
    )
    log_heights[:] = math.log(bend / groups / SHARPNESS**2)
    mix[:] = potentials.identity * (1 - bend / 2 * min(1, 3 / dimension))
    potentials.refresh()
    spread = problem.on_device(noise @ gaussian.power(covariance, 0.5)).mT
    both_sides = torch.cat([spread, -spread], -1).expand(problem.count, -1, -1)
    shift -= potentials.gradient(both_sides).mean(2)
    potentials.refresh()
    return potentials


class DefaultTrainer:
    """psi_n's gradient sends cloud n to the center, and its conjugate phi_n's sends it back."""

    def __init__(self, problem: Problem, method: DefaultMethod, will_train: bool) -> None:
        self.problem, self.method = problem, method
        self.second_order = problem.dimension <= SECOND_ORDER_DIMENSIONS
        center, covariances = problem.center_covariance, problem.covariances
        if method.start == "gaussian":
            back = gaussian.linear_map(center, covariances)
        else:
            back = torch.eye(problem.dimension).double().expand_as(covariances)
            center = covariances.mean(0)
        floor = 1 / method.max_slope
        shape = (method.groups or min(32, max(8, 2 * problem.dimension)), method.units)
        # Units need some height to learn. Without training, they would only spoil the start.
        bend = START_BEND if will_train else 1e-6
        self.phi = initial_potentials(back, center, floor, shape, bend, problem)
        # Where Newton's method finishes the job, psi only has to guess, and can be small.
        shape = GUESSER_SHAPE if self.second_order else shape
        forth = gaussian.power(back, -1, low=floor)
        self.psi = initial_potentials(forth, covariances, GUESSER_FLOOR, shape, bend, problem)
        self.phi_optimizer = DampedGaussNewton(self.phi)
        self.psi_optimizer = DampedGaussNewton(self.psi)

    def step(self, step: int, progress: float) -> None:
        rate = self.method.rate * min(1, 0.05 + 2 * (1 - progress))
        # The curvature settles along with the maps.
        every = CURVATURE_EVERY * (1 if progress < 0.4 else 2)
        recurve = self.second_order and (step < 3 or step % every == 0)
        drawn, anchors = self.problem.source.draw(step), self.problem.anchors(step)
        size = drawn.masses.shape[1]
        inputs = drawn.joined(anchors[0]) if anchors else drawn
        guess = self.psi.gradient(inputs.points)
        pushed = Batch(self._refined(inputs.points, guess), inputs.masses)
        center = self._center(Batch(pushed.points[..., :size], drawn.masses), step)
        if anchors:
            center = center.joined(anchors[1])
        probe = slice(0, size, max(1, size // 64))

        # Cycle: grad phi(guess) should be x. Psi descends the Bregman distance between the two.
        if not self.second_order or step % 2 == 0:
            part = 256 if self.second_order else inputs.masses.shape[1]
            few = inputs.thinned(part, step // 2)
            guessed = Batch(guess, inputs.masses).thinned(part, step // 2)
            cycled = Batch(self.phi.gradient(guessed.points), few.masses)
            gradient = self.psi.parameter_gradient(cycled.joined(few, -1))
            curvature = self.psi.curvature(few) if recurve else None
            self.psi_optimizer.step(gradient, rate, curvature, drawn.points[..., probe])

        # Correlation and congruence: phi_n descends E_center phi_n + E_n conjugate(phi_n).
        curvature = None
        if recurve:
            part = max(CURVATURE_POINTS, size // 8)
            sample = center.joined(pushed).thinned(
                part, step // CURVATURE_EVERY + step // (2 * CURVATURE_EVERY) + step % 3
            )
            curvature = self.phi.curvature(Batch(sample.points, sample.masses / 2))
        gradient = self.phi.parameter_gradient(center.joined(pushed, -1))
        self.phi_optimizer.step(gradient, rate, curvature, pushed.points[..., probe])

    def _refined(self, x: Tensor, guess: Tensor) -> Tensor:
        if self.second_order:
            return conjugate.improve(self.phi, x, guess, self.method.newton_steps)
        # A Newton step without Hessians: psi's slope stands in for the inverse of phi's.
        return 2 * guess - self.psi.gradient(self.phi.gradient(guess))

    def _center(self, pushed: Batch, step: int) -> Batch:
        """Where the clouds should go: the target, or the mix moved to its inverse maps' mean."""
        count = self.problem.count
        if self.problem.target:
            points, masses = self.problem.target.draw(step)
        else:
            points, masses = self.problem.mix(pushed, step)
            points = self.problem.mean(self.phi.gradient(points.expand(count, -1, -1)))
        return Batch(points.expand(count, -1, -1), masses.expand(count, -1))

    def forward(self, x: Tensor, index: int | None = None) -> Tensor:
        guess = (self.psi if index is None else self.psi.only(index)).gradient(x)
        if not self.second_order:
            return guess
        return conjugate.solve(self.phi if index is None else self.phi.only(index), x, guess)

    def backward(self, y: Tensor, index: int | None = None) -> Tensor:
        return (self.phi if index is None else self.phi.only(index)).gradient(y)

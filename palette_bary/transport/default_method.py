"""The default method: paired one-layer ICNNs. docs/method.md derives the objective."""

import math
from copy import copy
from typing import NamedTuple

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
FIRST_STEPS = 3  # In each of these, the curvature is taken anew.
GUESSER_POINTS = 256
PROBE_POINTS = 64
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


class ConjugatePair(NamedTuple):
    """psi_n's gradient sends cloud n to the center, and its conjugate phi_n's sends it back.

    With `exact`, psi only gives the guess from which Newton's method inverts phi's gradient.
    """

    psi: Potentials
    phi: Potentials
    exact: bool

    def forward(self, x: Tensor) -> Tensor:
        guess = self.psi.gradient(x)
        return conjugate.solve(self.phi, x, guess) if self.exact else guess

    def backward(self, y: Tensor) -> Tensor:
        return self.phi.gradient(y)

    def only(self, clouds: list[int], device: torch.device | None = None) -> "ConjugatePair":
        return self._replace(psi=self.psi.only(clouds, device), phi=self.phi.only(clouds, device))


class DefaultTrainer:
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

    @property
    def pair(self) -> ConjugatePair:
        return ConjugatePair(self.psi, self.phi, exact=self.second_order)

    def only(self, clouds: list[int]) -> "DefaultTrainer":
        part = copy(self)
        part.problem = self.problem.only(clouds)
        part.phi_optimizer = self.phi_optimizer.only(clouds)
        part.psi_optimizer = self.psi_optimizer.only(clouds)
        part.phi, part.psi = part.phi_optimizer.potentials, part.psi_optimizer.potentials
        return part

    def step(self, step: int, progress: float) -> None:
        """The four parts of a step, as docs/method.md lists them."""
        rate = self.method.rate * min(1, 0.05 + 2 * (1 - progress))
        # The curvature settles along with the maps.
        interval = CURVATURE_EVERY if progress < 0.4 else 2 * CURVATURE_EVERY
        new_curvature = self.second_order and (step < FIRST_STEPS or step % interval == 0)
        drawn, anchors = self.problem.source.draw(step), self.problem.anchors(step)
        inputs = drawn.joined(anchors.in_clouds) if anchors else drawn

        guessed = Batch(self.psi.gradient(inputs.points), inputs.masses)
        pushed = Batch(self._refined(inputs.points, guessed.points), inputs.masses)

        without_anchors = Batch(pushed.points[..., : drawn.size], drawn.masses)
        center = self._center(without_anchors, step)
        if anchors:
            center = center.joined(anchors.in_center)

        # A psi that only has to guess can do with every other step.
        if not self.second_order or step % 2 == 0:
            self._descend_cycle(inputs, guessed, step // 2, rate, new_curvature)
        self._descend_correlation(center, pushed, step, rate, new_curvature)

    def _descend_cycle(
        self, inputs: Batch, guessed: Batch, turn: int, rate: float, new_curvature: bool
    ) -> None:
        """grad phi(guess) should be x. Psi descends the Bregman distance between the two."""
        probe = self._probe(inputs)
        if self.second_order:
            inputs = inputs.thinned(GUESSER_POINTS, turn)
            guessed = guessed.thinned(GUESSER_POINTS, turn)
        cycled = Batch(self.phi.gradient(guessed.points), inputs.masses)
        gradient = self.psi.parameter_gradient(cycled.joined(inputs, sign=-1))
        curvature = self.psi.curvature(inputs) if new_curvature else None
        self.psi_optimizer.step(gradient, rate, curvature, probe)

    def _descend_correlation(
        self, center: Batch, pushed: Batch, step: int, rate: float, new_curvature: bool
    ) -> None:
        """phi_n descends E_center phi_n + E_n conjugate(phi_n)."""
        curvature = None
        if new_curvature:
            count = max(CURVATURE_POINTS, self.problem.batch // 8)
            # Differs from one use to the next, whatever the interval, so that new points are seen.
            turn = step // CURVATURE_EVERY + step // (2 * CURVATURE_EVERY) + step % FIRST_STEPS
            both = center.joined(pushed).thinned(count, turn)
            curvature = self.phi.curvature(Batch(both.points, both.masses / 2))
        gradient = self.phi.parameter_gradient(center.joined(pushed, sign=-1))
        self.phi_optimizer.step(gradient, rate, curvature, self._probe(pushed))

    def _probe(self, batch: Batch) -> Tensor:
        """A few of a batch's points, and none of the anchors at its end."""
        size = self.problem.batch
        return batch.points[..., : size : max(1, size // PROBE_POINTS)]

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

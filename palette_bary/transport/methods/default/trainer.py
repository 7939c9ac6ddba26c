"""Trains a pair of one-layer ICNNs for each cloud, as in docs/method.md."""

from copy import copy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport import gaussian
from palette_bary.transport.maps import ConvexFunctions
from palette_bary.transport.methods.default import conjugate
from palette_bary.transport.methods.default.network import Potentials
from palette_bary.transport.methods.default.optimizer import DampedGaussNewton, Probe
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import Batch
from palette_bary.transport.settings import DefaultMethod
from palette_bary.transport.verdict import mismatches, probe_of

GUESSER_SHAPE = (4, 4)  # Newton's method finishes the job, so psi can be small.
GUESSER_FLOOR = 0.05  # Psi's strong convexity. Phi's comes from the slope limit.
GUESSER_POINTS = 256  # About how many of a batch psi is trained on.
GUESSER_HASTE = 1.5  # Its rate, over phi's.
CURVATURE_EVERY = 6  # Steps. Twice as many for psi, and once the maps have nearly settled.
NEARLY_SETTLED = 0.4  # That is after this share of the training.
CURVATURE_POINTS = 72  # About how many of a batch a curvature is taken on, at the least.
FIRST_STEPS = 2  # In each of these, the curvature is taken anew.
PROBE_POINTS = 32  # How many of a batch a step's real effect is checked on.
LEAST_BEND, MOST_BEND = 0.35, 1.25  # For an easy cloud, and for a hard one: see `Start`.
ROOM_FOR_BEND = 0.37  # How far the quadratic's factor shrinks for each unit of bend.
HARD = 0.2  # A linear map's mismatch, as a share of the target's spread along an axis.


class Start(NamedTuple):
    """How a network's units are laid out before training.

    Attributes:
        sharpness: How quickly one unit of a group gives way to the next.
        reach: How far out they lie, in multiples of the cloud's spread.
        bend: How much they add to the first slope. The quadratic makes room for it.
    """

    sharpness: float
    reach: float
    bend: Tensor  # (N,)


def starts_for(problem: Problem, forth: Tensor, will_train: bool) -> tuple[Start, Start]:
    """Phi's and psi's, for clouds whose linear maps are `forth`.

    Tall units can make a slope much gentler within a few steps. But where the linear map is nearly
    right, they only spoil it, and so they do if there is to be no training.
    """
    left = mismatches(problem, problem.on_device(forth) @ probe_of(problem))
    hardness = torch.tensor(left, device="cpu").sqrt() / (HARD * problem.unit)
    bend = (MOST_BEND * hardness).clamp(LEAST_BEND, MOST_BEND) * (1 if will_train else 1e-6)
    phi = Start(sharpness=1.5, reach=2.5, bend=bend)
    return phi, Start(sharpness=1.1, reach=3.0, bend=bend.clamp_max(LEAST_BEND))


def initial_potentials(
    linear: Tensor,
    covariance: Tensor,
    floor: float,
    shape: tuple[int, int],
    start: Start,
    device: torch.device,
) -> Potentials:
    """Potentials whose gradients are near `linear`, with units spread over N(0, covariance)."""
    groups, units = shape
    count, dimension, _ = linear.shape

    def on_device(values: Tensor) -> Tensor:
        return values.to(device, torch.float32)

    root = gaussian.power(linear - floor * gaussian.identity(dimension), 0.5, low=0.02)
    potentials = Potentials(on_device(root), floor, groups, units)
    # The units' places are the same for every seed, which keeps the seeds' maps close.
    noise = torch.from_numpy(np.random.default_rng(0).standard_normal((groups * units, dimension)))
    spots = start.reach * noise @ gaussian.power(covariance, 0.3)
    terms = torch.cat([spots, -spots.square().sum(-1, keepdim=True) / 2], -1).unflatten(-2, shape)
    share_of_axes = min(1, 3 / dimension)
    weights, log_heights, mix, shift = potentials.parts()
    weights[:] = on_device(
        start.sharpness * share_of_axes**0.5 * (terms - terms.mean(-2, True)).flatten(-3, -2)
    )
    bend = on_device(start.bend)[:, None]
    log_heights[:] = (bend / groups / start.sharpness**2).log()
    mix[:] = potentials.identity * (1 - ROOM_FOR_BEND * bend[..., None] * share_of_axes)
    potentials.refresh()
    spread = on_device(noise @ gaussian.power(covariance, 0.5)).mT
    both_sides = torch.cat([spread, -spread], -1).expand(count, -1, -1)
    shift -= potentials.gradient(both_sides).mean(2)
    potentials.refresh()
    return potentials


def wants_curvature(steps_taken: int, progress: float) -> bool:
    interval = CURVATURE_EVERY if progress < NEARLY_SETTLED else 2 * CURVATURE_EVERY
    return steps_taken < FIRST_STEPS or steps_taken % interval == 0


class ConjugatePair(NamedTuple):
    """phi_n's gradient sends the target to cloud n, and the way there is its inverse.

    psi_n, which is near phi_n's conjugate, gives the guess from which Newton's method finds that.
    """

    psi: ConvexFunctions
    phi: Potentials

    def forward(self, x: Tensor) -> Tensor:
        return conjugate.solve(self.phi, x, self.psi.gradient(x))

    def backward(self, y: Tensor) -> Tensor:
        return self.phi.gradient(y)

    def only(self, clouds: list[int], device: torch.device | None = None) -> ConjugatePair:
        return ConjugatePair(self.psi.only(clouds, device), self.phi.only(clouds, device))


class DefaultTrainer:
    def __init__(self, problem: Problem, method: DefaultMethod, will_train: bool) -> None:
        self.problem, self.method = problem, method
        target, covariances = problem.target_covariance, problem.covariances
        if method.start == "gaussian":
            back = gaussian.linear_map(target, covariances)
        else:
            back = gaussian.identity(problem.dimension).double().expand_as(covariances)
            target = covariances.mean(0)
        floor = 1 / method.max_slope
        shape = (method.groups or max(8, 2 * problem.dimension), method.units)
        forth = gaussian.power(back, -1, low=floor)
        phi_start, psi_start = starts_for(problem, forth, will_train)
        self.phi = initial_potentials(back, target, floor, shape, phi_start, problem.device)
        self.psi = initial_potentials(
            forth, covariances, GUESSER_FLOOR, GUESSER_SHAPE, psi_start, problem.device
        )
        self.phi_optimizer = DampedGaussNewton(self.phi)
        self.psi_optimizer = DampedGaussNewton(self.psi)

    @property
    def pair(self) -> ConjugatePair:
        return ConjugatePair(self.psi, self.phi)

    def only(self, clouds: list[int]) -> DefaultTrainer:
        part = copy(self)
        part.problem = self.problem.only(clouds)
        part.phi_optimizer = self.phi_optimizer.only(clouds)
        part.psi_optimizer = self.psi_optimizer.only(clouds)
        part.phi, part.psi = part.phi_optimizer.potentials, part.psi_optimizer.potentials
        return part

    def step(self, step: int, progress: float, pace: float) -> None:
        """The four parts of a step, as docs/method.md lists them."""
        rate = self.method.rate * pace
        inputs = self.problem.cloud_batch(step)

        guessed = self.psi.gradient(inputs.points)
        cycled, refined = conjugate.improve(
            self.phi, inputs.points, guessed, self.method.newton_steps
        )
        pushed = Batch(refined, inputs.masses)
        target = self.problem.target_batch(pushed, step, self.phi.gradient)

        probe = self._probe(inputs.points, guessed)
        self._descend_cycle(inputs, Batch(cycled, inputs.masses), probe, rate)
        self._descend_correlation(target, pushed, self._probe(guessed, cycled), rate, progress)

    def _descend_cycle(self, inputs: Batch, cycled: Batch, probe: Probe, rate: float) -> None:
        """grad phi(guess) should be x. Psi descends the Bregman distance between the two."""
        optimizer, curvature = self.psi_optimizer, None
        inputs = inputs.thinned(GUESSER_POINTS, optimizer.steps)
        cycled = cycled.thinned(GUESSER_POINTS, optimizer.steps)
        if wants_curvature(optimizer.steps, progress=1):
            curvature = self.psi.curvature(inputs.thinned(CURVATURE_POINTS, optimizer.curvatures))
        gradient = self.psi.parameter_gradient(cycled.joined(inputs, sign=-1))
        optimizer.step(gradient, rate * GUESSER_HASTE, curvature, probe)

    def _descend_correlation(
        self, target: Batch, pushed: Batch, probe: Probe, rate: float, progress: float
    ) -> None:
        """phi_n descends E_target phi_n + E_n conjugate(phi_n)."""
        optimizer, curvature = self.phi_optimizer, None
        if wants_curvature(optimizer.steps, progress):
            count = max(CURVATURE_POINTS, self.problem.batch // 6)
            both = target.joined(pushed).thinned(count, optimizer.curvatures)
            curvature = self.phi.curvature(Batch(both.points, both.masses / 2))
        gradient = self.phi.parameter_gradient(target.joined(pushed, sign=-1))
        optimizer.step(gradient, rate, curvature, probe)

    def _probe(self, points: Tensor, gradients: Tensor) -> Probe:
        """A few of a batch's points, and none of the anchors at its end."""
        size = self.problem.batch
        few = slice(0, size, max(1, size // PROBE_POINTS))
        return Probe(points[..., few], gradients[..., few])

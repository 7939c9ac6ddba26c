"""Fits the default network to points whose destinations are known.

For a point x that should go to y, the loss is phi(y) + conjugate(phi)(x) - <x, y>: the
Fenchel-Young gap, which is 0 just where the map sends x to y. It is the dual of transport with the
pairing given, so the network, its slope limit and its optimizer are the default method's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport import gaussian
from palette_bary.transport.devices import one_thread, plain_modes, resolve
from palette_bary.transport.maps import CloudMaps
from palette_bary.transport.methods.default import conjugate
from palette_bary.transport.methods.default.network import Potentials
from palette_bary.transport.methods.default.optimizer import DampedGaussNewton, Probe
from palette_bary.transport.methods.default.trainer import ConjugatePair, Start, initial_potentials
from palette_bary.transport.pairs import Pairs
from palette_bary.transport.sampling import Batch
from palette_bary.transport.settings import DefaultMethod, Solver
from palette_bary.transport.verdict import CONVERGED

SHARPNESS, REACH, BEND = 1.5, 2.0, 0.4  # How the units start: see `Start`.
LEAST_UNIT = 0.1  # Of the points' whole extent. Units closer in would leave the far ones unserved.
RIDGE = 0.05  # Added to the scaled covariances, so that a flat cloud starts with a sane slope.
CURVATURE_EVERY, CURVATURE_POINTS = 2, 128  # Steps between curvatures, and pairs in each.
SLOWING = 0.25  # The last share of the steps, over which the pace falls.
PROBE_POINTS = 32  # How many pairs a step's real effect is checked on.


class PairFit(NamedTuple):
    """`maps` is None if training broke down."""

    maps: CloudMaps | None
    converged: bool


class Quadratics(NamedTuple):
    """In psi's place: a linear guess is enough for Newton's method to start from."""

    matrices: Tensor  # (N, D, D)

    def gradient(self, points: Tensor) -> Tensor:
        return self.matrices @ points

    def only(self, clouds: list[int], device: torch.device | None = None) -> Quadratics:
        return Quadratics(self.matrices[clouds].to(device))


def moments(points: Tensor, masses: Tensor) -> tuple[Tensor, Tensor]:
    """The means (N, D, 1) and covariances (N, D, D) of weighted points (N, D, B)."""
    means = (points * masses[:, None]).sum(2, keepdim=True)
    return means, ((points - means) * masses[:, None]) @ (points - means).mT


@plain_modes()
def regress(problems: Sequence[Pairs], solver: Solver) -> list[PairFit]:
    """A map on the CPU for each. They have equally many pairs, and don't affect each other."""
    method, device = solver.method, resolve(solver.device)
    assert isinstance(method, DefaultMethod) and method.groups
    with one_thread():
        x, y, masses = (
            torch.from_numpy(np.stack(part)).double() for part in zip(*problems, strict=True)
        )
        x, y, masses = x.mT, y.mT, masses / masses.sum(1, keepdim=True)
        (x_mean, x_covariance), (y_mean, y_covariance) = moments(x, masses), moments(y, masses)
        extent = (y.amax(2) - y.amin(2)).amax(1)
        spread = y_covariance.diagonal(dim1=1, dim2=2).mean(1).sqrt()
        unit = torch.maximum(spread, LEAST_UNIT * extent)[:, None, None]
        ridge = RIDGE * gaussian.identity(x.shape[1])
        x_covariance, y_covariance = x_covariance / unit**2 + ridge, y_covariance / unit**2 + ridge

        def on_device(values: Tensor) -> Tensor:
            return values.to(device, torch.float32).contiguous()

        back, floor = gaussian.linear_map(y_covariance, x_covariance), 1 / method.max_slope
        start = Start(SHARPNESS, REACH, x.new_full([len(x)], BEND))
        shape = method.groups, method.units
        phi = initial_potentials(back, y_covariance, floor, shape, start, device)
        destinations = Batch(on_device((y - y_mean) / unit), on_device(masses))
        errors = train(phi, on_device((x - x_mean) / unit), destinations, solver.steps)
        guess = Quadratics(gaussian.power(back, -1, low=floor).float())
        pair = ConjugatePair(guess, phi.only(list(range(len(x))), x.device))
        fits = []
        for number, error in enumerate(errors):
            means = x_mean[number].float(), y_mean[number].float()
            maps = CloudMaps(pair.only([number]), *means, float(unit[number]))
            # A sound fit misses by far less than the destinations are spread. NaN fails too.
            variance = x.shape[1]  # In this unit.
            fits.append(PairFit(maps if error < variance else None, error < CONVERGED * variance))
        return fits


def train(phi: Potentials, x: Tensor, destinations: Batch, steps: int) -> list[float]:
    """Returns each map's mean squared miss. Every step sees all the pairs, so there is no noise."""
    optimizer, few = (
        DampedGaussNewton(phi),
        slice(0, None, max(1, destinations.size // PROBE_POINTS)),
    )
    _, reached = conjugate.improve(phi, x, destinations.points, steps=3)
    for step in range(steps):
        pushed, curvature = Batch(reached, destinations.masses), None
        if step % CURVATURE_EVERY == 0:
            curvature = phi.curvature(pushed.thinned(CURVATURE_POINTS, optimizer.curvatures))
        gradient = phi.parameter_gradient(destinations.joined(pushed, sign=-1))
        pace = min(1, (steps - step) / (SLOWING * steps))
        optimizer.step(gradient, pace, curvature, Probe(reached[..., few], x[..., few]))
        _, reached = conjugate.improve(phi, x, reached, steps=1)
    return ((reached - destinations.points).square().sum(1) * destinations.masses).sum(1).tolist()

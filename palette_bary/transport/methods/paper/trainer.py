"""The objective and the optimizer of Korotin et al. 2021, as its authors ran them."""

from copy import copy

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport.maps import GradientPair
from palette_bary.transport.methods.paper.network import DensePotentials
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import Batch, evenly_weighted
from palette_bary.transport.settings import PaperMethod

PRETRAINING_SPREAD = 3.0  # Of the noise on which the identity is learned. A cloud's is about 1.


class PaperTrainer:
    def __init__(self, problem: Problem, method: PaperMethod) -> None:
        self.problem, self.method = problem, method
        identity, copies = self._pretrained(), [0] * problem.count
        self.psi, self.phi = identity.only(copies), identity.only(copies)
        self.optimizer = self._optimizer()

    @property
    def pair(self) -> GradientPair:
        return GradientPair(self.psi, self.phi)

    def only(self, clouds: list[int]) -> PaperTrainer:
        part = copy(self)
        part.problem = self.problem.only(clouds)
        part.psi, part.phi = self.psi.only(clouds), self.phi.only(clouds)
        part.optimizer = part._optimizer()
        return part

    def _optimizer(self) -> torch.optim.Adam:
        groups = [  # The authors' betas.
            {"params": self.psi.parameters, "betas": (0.8, 0.99)},
            {"params": self.phi.parameters, "betas": (0.4, 0.4)},
        ]
        return torch.optim.Adam(groups, lr=self.method.rate)

    def _noise(self, size: int) -> Tensor:
        noise = self.problem.rng.standard_normal((1, self.problem.dimension, size), np.float32)
        return self.problem.on_device(torch.from_numpy(noise))

    @torch.enable_grad()
    def _pretrained(self) -> DensePotentials:
        network = DensePotentials(1, self.problem.dimension, self.problem.rng, self.problem.device)
        optimizer = torch.optim.Adam(network.parameters, lr=self.method.rate)
        for _ in range(self.method.pretraining_steps):
            points = PRETRAINING_SPREAD * self._noise(1024)
            descend((network.gradient(points) - points).square().mean(), optimizer, network)
        return network

    @torch.enable_grad()
    def step(self, step: int, progress: float, pace: float) -> None:
        """Each cloud's networks get the objective's gradient over that cloud's weight.

        Adam's steps don't depend on that scale, and a cloud of weight 0 is trained like the rest.
        """
        problem, method = self.problem, self.method
        x, masses = problem.source.draw(step)
        pushed = self.psi.gradient(x)
        y = pushed.detach()
        correlation = (masses * ((x * y).sum(1) - self.phi.value(y))).sum()
        cycle = (masses * (self.phi.gradient(pushed) - x).square().mean(1)).sum()
        if problem.fixed_target:
            # With the target known, its own term of the dual takes the place of congruence.
            target = problem.fixed_target.draw(step)
            target_term = (self._each_phi(target.points) * target.masses).sum()
        else:
            target_term = method.congruence_weight * self._congruence(Batch(y, masses), step)
        loss = correlation + method.cycle_weight * cycle + target_term
        descend(loss, self.optimizer, self.psi, self.phi)

    def _each_phi(self, points: Tensor) -> Tensor:
        return self.phi.value(points.expand(self.problem.count, -1, -1))

    def _congruence(self, pushed: Batch, step: int) -> Tensor:
        """What has the hinge's gradient, under an equal mix of N(0, I) and the N push-forwards."""
        size = pushed.masses.shape[1]
        reference = Batch(
            *map(torch.cat, zip(evenly_weighted(self._noise(size)), pushed, strict=True))
        )
        few = reference.thinned(max(1, size // len(reference.points)), step)
        points = few.points.transpose(0, 1).flatten(1)[None]
        values = self._each_phi(points)
        is_over = self.problem.weights @ values > points[0].square().sum(0) / 2
        return (values * is_over * few.masses.flatten()).sum() / few.masses.sum()


def descend(loss: Tensor, optimizer: torch.optim.Optimizer, *networks: DensePotentials) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    for network in networks:
        network.convexify()

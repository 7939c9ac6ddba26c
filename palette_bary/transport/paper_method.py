"""The objective and the optimizer of Korotin et al. 2021, as its authors ran them."""

import numpy as np
import torch
from torch import Tensor

from palette_bary.transport.dense_icnn import DensePotentials
from palette_bary.transport.problem import Problem
from palette_bary.transport.sampling import Batch, evenly_weighted
from palette_bary.transport.settings import PaperMethod

PRETRAINING_SPREAD = 3.0


class PaperTrainer:
    def __init__(self, problem: Problem, method: PaperMethod) -> None:
        self.problem, self.method = problem, method
        identity = self._pretrained()
        self.psi, self.phi = self._networks(problem.count), self._networks(problem.count)
        for networks in (self.psi, self.phi):
            for own, trained in zip(networks.parameters, identity.parameters, strict=True):
                own.detach().copy_(trained.detach())
        groups = [
            {"params": self.psi.parameters, "betas": (0.8, 0.99)},
            {"params": self.phi.parameters, "betas": (0.4, 0.4)},
        ]
        self.optimizer = torch.optim.Adam(groups, lr=method.rate)

    def _networks(self, count: int) -> DensePotentials:
        return DensePotentials(count, self.problem.dimension, self.problem.rng, self.problem.device)

    def _noise(self, size: int) -> Tensor:
        noise = self.problem.rng.standard_normal((1, self.problem.dimension, size), np.float32)
        return self.problem.on_device(torch.from_numpy(noise))

    @torch.enable_grad()
    def _pretrained(self) -> DensePotentials:
        network = self._networks(1)
        optimizer = torch.optim.Adam(network.parameters, lr=self.method.rate)
        for _ in range(self.method.pretraining_steps):
            points = PRETRAINING_SPREAD * self._noise(1024)
            descend((network.gradient(points) - points).square().mean(), optimizer, network)
        return network

    @torch.enable_grad()
    def step(self, step: int, progress: float) -> None:
        problem, method = self.problem, self.method
        x, masses = problem.source.draw(step)
        shares = problem.weights[:, None] * masses
        pushed = self.psi.gradient(x)
        y = pushed.detach()
        correlation = (shares * ((x * y).sum(1) - self.phi.value(y))).sum()
        cycle = (shares * (self.phi.gradient(pushed) - x).square().mean(1)).sum()
        if problem.target:
            # With the center known, its own term of the dual takes the place of congruence.
            target = problem.target.draw(step)
            center = (self._mean_phi(target.points) * target.masses).sum()
        else:
            center = method.congruence_weight * self._congruence(Batch(y, masses), step)
        loss = correlation + method.cycle_weight * cycle + center
        descend(loss, self.optimizer, self.psi, self.phi)

    def _mean_phi(self, points: Tensor) -> Tensor:
        return self.problem.weights @ self.phi.value(points.expand(self.problem.count, -1, -1))

    def _congruence(self, pushed: Batch, step: int) -> Tensor:
        """The hinge, under an equal mix of N(0, I) and the N push-forwards."""
        size = pushed.masses.shape[1]
        reference = Batch(
            *map(torch.cat, zip(evenly_weighted(self._noise(size)), pushed, strict=True))
        )
        few = reference.thinned(max(1, size // len(reference.points)), step)
        points = few.points.transpose(0, 1).flatten(1)[None]
        excess = self._mean_phi(points) - points[0].square().sum(0) / 2
        return (excess.relu() * few.masses.flatten()).sum() / few.masses.sum()

    def forward(self, x: Tensor, index: int | None = None) -> Tensor:
        return self.psi.gradient(x, slice(None) if index is None else slice(index, index + 1))

    def backward(self, y: Tensor, index: int | None = None) -> Tensor:
        return self.phi.gradient(y, slice(None) if index is None else slice(index, index + 1))


def descend(loss: Tensor, optimizer: torch.optim.Optimizer, *networks: DensePotentials) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    for network in networks:
        network.convexify()

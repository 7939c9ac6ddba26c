"""Batches of points from fixed clouds and from samplers, shaped (cloud, D, point)."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from palette_bary.errors import UsageError
from palette_bary.transport.ordering import thin
from palette_bary.transport.points import ArrayKind, Points, Sampler, checked_points

SMALLEST_POOL, LARGEST_POOL = 1 << 13, 1 << 18  # The points of a cloud that batches come from.
CELL = 32  # So many neighbors in a pool show how sparse it is there.
FEWEST_ROUNDS = 55  # Golden-ratio offsets are most even after a Fibonacci number of turns.
GOLDEN = (5**0.5 - 1) / 2


class Batch(NamedTuple):
    points: Tensor  # (N, D, B)
    masses: Tensor  # (N, B), and each row sums to 1

    @property
    def size(self) -> int:
        return self.masses.shape[1]

    def joined(self, other: Batch, sign: float = 1.0) -> Batch:
        points = torch.cat([self.points, other.points], 2)
        return Batch(points, torch.cat([self.masses, sign * other.masses], 1))

    def thinned(self, count: int, turn: int) -> Batch:
        """About `count` evenly spaced points. Each turn takes different ones."""
        stride = max(1, self.size // count)
        part = slice(turn % stride, None, stride)
        return Batch(self.points[..., part], self.masses[:, part] * stride)


def evenly_weighted(points: Tensor, mass: float = 1.0) -> Batch:
    return Batch(points, torch.full_like(points[:, 0], mass / points.shape[2]))


def on_host(values: Points) -> NDArray[np.float32]:
    return checked_points(values).cpu().numpy()


class BatchSource(Protocol):
    def draw(self, step: int) -> Batch:
        """The training batch for a step."""

    def even(self, count: int) -> Tensor:
        """(N, D, count) points of equal mass."""

    def only(self, clouds: list[int]) -> BatchSource:
        """The same batches, of some of the clouds."""


class FixedClouds:
    """Stratified batches that never leave the device.

    Sparse regions are drawn more often and weighted down to match, because the tails carry most
    of the noise in a transport gradient.
    """

    def __init__(self, pools: Tensor, batch: int, rng: np.random.Generator) -> None:
        """`pools` is (N, D, a multiple of CELL), sorted by `ordering.thin`."""
        self.pools = pools
        cells = pools.unflatten(2, (-1, CELL))
        radius = (cells - cells.mean(3, keepdim=True)).square().mean(3).sum(1).sqrt()
        odds = (radius + 0.01).sqrt().repeat_interleave(CELL, 1)  # Never 0, even in a pile.
        ends = (odds * (batch / odds.sum(1, keepdim=True))).cumsum(1)[:, :-1].contiguous()
        # Golden-ratio offsets spread each stratum's picks evenly over the rounds as well.
        rounds = max(FEWEST_ROUNDS, 3 * pools.shape[2] // (2 * batch))
        places = (rng.random(batch) + GOLDEN * np.arange(rounds)[:, None]) % 1 + np.arange(batch)
        by_stratum = torch.from_numpy(places.T.astype(np.float32).ravel()).to(pools.device)
        picks = torch.searchsorted(ends, by_stratum.repeat(len(pools), 1))
        points = pools.gather(2, picks[:, None].expand(-1, pools.shape[1], -1))
        masses = odds.gather(1, picks).reciprocal().unflatten(1, (batch, rounds)).movedim(2, 0)
        self.points = points.unflatten(2, (batch, rounds)).movedim(3, 0).contiguous()
        self.masses = masses.contiguous()
        self.masses /= self.masses.sum(2, keepdim=True)

    def draw(self, step: int) -> Batch:
        turn = step % len(self.points)
        return Batch(self.points[turn], self.masses[turn])

    def even(self, count: int) -> Tensor:
        places = (torch.arange(count, device=self.pools.device) + 0.5) / count
        return self.pools[..., (places * self.pools.shape[2]).long()]

    def only(self, clouds: list[int]) -> BatchSource:
        part = copy(self)
        part.pools = self.pools[clouds]
        part.points, part.masses = self.points[:, clouds], self.masses[:, clouds]
        return part


class FreshSamples:
    """New points at every step, from samplers that run on the host."""

    def __init__(self, sample: Callable[[int], Tensor], batch: int) -> None:
        self.sample, self.batch = sample, batch

    def draw(self, step: int) -> Batch:
        return evenly_weighted(self.sample(self.batch))

    def even(self, count: int) -> Tensor:
        return self.sample(count)

    def only(self, clouds: list[int]) -> BatchSource:
        return FreshSamples(lambda count: self.sample(count)[clouds], self.batch)


class Distributions:
    """The caller's clouds or samplers, with their means (N, D, 1) and covariances (N, D, D)."""

    def __init__(self, inputs: Sequence[Points | Sampler], rng: np.random.Generator) -> None:
        self.rng = rng
        self.inputs: list[NDArray[np.float32] | Sampler] = []
        means, covariances, kinds = [], [], []
        for item in inputs:
            given = item(LARGEST_POOL, rng) if callable(item) else item
            cloud = on_host(given)
            self.inputs.append(item if callable(item) else cloud)
            kinds.append(ArrayKind.of(given))
            points = torch.from_numpy(cloud).T.double().contiguous()
            means.append(points.mean(1, keepdim=True))
            points -= means[-1]
            covariances.append(points @ points.T / len(cloud))
        if len(dimensions := {len(mean) for mean in means}) > 1:
            raise UsageError(f"the clouds must have one dimension, not {sorted(dimensions)}")
        self.means, self.covariances = torch.stack(means), torch.stack(covariances)
        self.kind = kinds[0]

    def source(self, unit: float, batch: int, device: torch.device) -> BatchSource:
        """Batches of the centered points, in multiples of `unit`."""
        means = self.means.float()

        def scaled(clouds: list[NDArray[np.float32]]) -> Tensor:
            points = torch.from_numpy(np.stack(clouds)).mT.contiguous()
            return ((points - means) / unit).to(device)

        def fresh(count: int) -> Tensor:
            return scaled(
                [
                    on_host(item(count, self.rng))
                    if callable(item)
                    else self.rng.choice(item, count)
                    for item in self.inputs
                ]
            )

        fixed = [item for item in self.inputs if not callable(item)]
        if len(fixed) < len(self.inputs):
            return FreshSamples(fresh, batch)
        size = min(LARGEST_POOL, SMALLEST_POOL * -(-max(map(len, fixed)) // SMALLEST_POOL))
        return FixedClouds(scaled([thin(cloud, size) for cloud in fixed]), batch, self.rng)

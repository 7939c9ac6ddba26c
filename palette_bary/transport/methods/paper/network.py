"""The paper's network: a dense ICNN with input-quadratic skip connections."""

from copy import copy
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import celu

RANK = 2  # Of each unit's quadratic, as in the paper.
STRONG_CONVEXITY = 1e-4  # The least curvature, so that each gradient has an inverse.


class DensePotentials:
    """N networks, evaluated together on points (N, D, B).

    Each layer adds a convex quadratic of the input to a non-negative mix of the layer before,
    and applies CELU, which is convex and rising.
    """

    def __init__(self, count: int, dimension: int, rng: np.random.Generator, device: torch.device):
        def uniform(rows: int, columns: int, fan_in: int, low: float = -1) -> Tensor:
            values = rng.uniform(low, 1, (rows, columns)) / fan_in ** (0.5 if low else 1)
            one = torch.tensor(values, dtype=torch.float32, device=device)
            return one.repeat(count, 1, 1).requires_grad_()

        widths = [max(64, 2 * dimension), max(64, 2 * dimension), max(32, dimension)]
        self.skips = [
            (
                uniform(RANK * width, dimension, dimension),
                uniform(width, dimension, dimension),
                uniform(width, 1, dimension),
            )
            for width in widths
        ]
        self.mixes = [uniform(out, width, width, low=0) for width, out in pairwise([*widths, 1])]

    @property
    def parameters(self) -> list[Tensor]:
        return [*(part for skip in self.skips for part in skip), *self.mixes]

    def only(self, clouds: list[int], device: torch.device | None = None) -> DensePotentials:
        """A copy of some of the networks, on any device."""

        def some(values: Tensor) -> Tensor:
            return values.detach()[clouds].to(device).requires_grad_()

        part = copy(self)
        part.skips = [(some(root), some(linear), some(bias)) for root, linear, bias in self.skips]
        part.mixes = [some(mix) for mix in self.mixes]
        return part

    def value(self, points: Tensor) -> Tensor:
        """(N, B) values."""
        first, *others = (
            (root @ points).square().unflatten(1, (RANK, -1)).sum(1)
            + torch.baddbmm(bias, linear, points)
            for root, linear, bias in self.skips
        )
        hidden = first
        for mix, skip in zip(self.mixes, others, strict=False):
            hidden = celu(torch.baddbmm(skip, mix, hidden))
        return (self.mixes[-1] @ hidden)[:, 0] + STRONG_CONVEXITY / 2 * points.square().sum(1)

    def gradient(self, points: Tensor) -> Tensor:
        """Differentiable in turn wherever autograd is on."""
        training = torch.is_grad_enabled()
        with torch.enable_grad():
            points = points if points.requires_grad else points.clone().requires_grad_()
            return torch.autograd.grad(self.value(points).sum(), points, create_graph=training)[0]

    def convexify(self) -> None:
        for mix in self.mixes:
            mix.detach().clamp_(min=0)

"""The default input-convex network, with every derivative that training needs written out."""

import math
from copy import copy
from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport.sampling import Batch

LN2 = math.log(2)
# Softmax terms are held above 2**-40: denormal floats make matrix products crawl.
LOWEST_EXPONENT = -40.0


class Expansion(NamedTuple):
    """A potential's second-order Taylor expansion at each point."""

    value: Tensor  # (N, B)
    gradient: Tensor  # (N, D, B)
    hessian: Tensor  # (N, D, D, B)


def with_ones(points: Tensor) -> Tensor:
    return torch.cat([points, torch.ones_like(points[:, :1])], 1)


def whitener(hessian: Tensor) -> Tensor:
    """W with W'W = inverse(H), for (N, D, D, B).

    Elimination across the whole batch at once, which for small D is many times faster than LAPACK.
    """
    dimension = hessian.shape[1]
    identity = torch.eye(dimension, device=hessian.device)[..., None].expand_as(hessian)
    rest, rows = torch.cat([hessian, identity], 2), []
    for pivot in range(dimension):
        row = rest[:, 0] * rest[:, 0, pivot, None].clamp_min(1e-4).rsqrt()
        rows.append(row[:, dimension:])
        rest = torch.addcmul(
            rest[:, 1:], row[:, pivot + 1 : dimension, None], row[:, None], value=-1
        )
    return torch.stack(rows, 1)


class Potentials:
    """N convex functions, evaluated together on points (N, D, B).

        f(y) = y'(floor I + (root R)(root R)')y / 2 + c'y + sum_g exp(t_g) logsumexp_j (W_gj u)

    with u = frame (y, 1). The function is `floor`-strongly convex for any W, t, R and c, so no
    weight needs clamping. `root` and `frame` are fixed, and only make the parameters well scaled.
    All parameters live in one (N, P) tensor; call `refresh` after changing it.
    """

    def __init__(self, root: Tensor, frame: Tensor, floor: float, groups: int, units: int) -> None:
        count, dimension, _ = root.shape
        self.root, self.floor, self.groups, self.units = root, floor, groups, units
        self.identity = torch.eye(dimension, device=root.device)
        self.frame = torch.eye(dimension + 1, device=root.device).repeat(count, 1, 1)
        self.frame[:, :-1, :-1] = frame
        self.sizes = [groups * units * (dimension + 1), groups, dimension**2, dimension]
        self.parameters = root.new_zeros(count, sum(self.sizes))

    def parts(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Views of W (N, G * M, D + 1), t (N, G), R (N, D, D) and c (N, D)."""
        weights, log_heights, mix, shift = self.parameters.split(self.sizes, 1)
        weights = weights.unflatten(1, (self.groups * self.units, -1))
        return weights, log_heights, mix.view_as(self.root), shift

    def refresh(self) -> None:
        """Work out everything that depends on the parameters alone."""
        weights, log_heights, mix, shift = self.parts()
        affine = weights @ self.frame
        self.exponents = affine / LN2  # exp2 is several times faster than exp.
        self.slopes = affine[..., :-1]
        self.heights = log_heights.exp()[..., None]
        self.unit_heights = self.heights.repeat_interleave(self.units, 1)
        self.factor = self.root @ mix
        self.quadratic = self.factor @ self.factor.mT + self.floor * self.identity
        self.shift = shift[..., None]
        self.tall_slopes = (self.slopes * self.unit_heights).mT.contiguous()

    def only(self, clouds: list[int], device: torch.device | None = None) -> "Potentials":
        """A copy of some of the functions, on any device."""
        part = copy(self)
        part.identity = self.identity.to(device)
        part.root = self.root[clouds].to(device)
        part.frame = self.frame[clouds].to(device)
        part.parameters = self.parameters[clouds].to(device)
        part.refresh()
        return part

    def _softmax(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Each group's softmax (N, G, M, B) and log-sum-exp (N, G, B)."""
        logits = (self.exponents @ with_ones(points)).unflatten(1, (self.groups, self.units))
        top = logits.amax(2, keepdim=True)
        shares = logits.sub_(top).clamp_min_(LOWEST_EXPONENT).exp2_()
        total = shares.sum(2, keepdim=True)
        return shares.div_(total), (total.log2() + top)[:, :, 0] * LN2

    def _value(self, points: Tensor, linear: Tensor, pooled: Tensor) -> Tensor:
        return ((linear + self.shift) * points).sum(1) / 2 + (pooled * self.heights).sum(1)

    def value(self, points: Tensor) -> Tensor:
        linear = self.quadratic @ points + self.shift
        return self._value(points, linear, self._softmax(points)[1])

    def gradient(self, points: Tensor) -> Tensor:
        shares = self._softmax(points)[0].flatten(1, 2)
        return self.quadratic @ points + self.shift + self.tall_slopes @ shares

    def expansion(self, points: Tensor) -> Expansion:
        """A group's gradient is the softmax mean of its slopes; its Hessian, their covariance."""
        shares, pooled = self._softmax(points)
        count, dimension, size = points.shape
        means = self.slopes.unflatten(1, (self.groups, self.units)).mT @ shares
        tall_means = means * self.heights[..., None]
        products = (self.tall_slopes[:, None] * self.slopes.mT[:, :, None]).flatten(1, 2)
        hessian = (products @ shares.flatten(1, 2)).view(count, dimension, dimension, size)
        hessian += self.quadratic[..., None] - (tall_means[:, :, None] * means[:, :, :, None]).sum(
            1
        )
        linear = self.quadratic @ points + self.shift
        return Expansion(self._value(points, linear, pooled), linear + tall_means.sum(1), hessian)

    def parameter_gradient(self, batch: Batch) -> Tensor:
        """(N, P): the derivative of sum_b mass_b f(y_b). Masses may be negative."""
        shares, pooled = self._softmax(batch.points)
        weighted = (with_ones(batch.points) * batch.masses[:, None]).mT
        moments = batch.points @ weighted
        parts = [
            shares.flatten(1, 2) @ weighted @ self.frame * self.unit_heights,
            (pooled * batch.masses[:, None]).sum(2, keepdim=True) * self.heights,
            self.root @ moments[..., :-1] @ self.factor,
            moments[..., -1:],
        ]
        return torch.cat([part.flatten(1) for part in parts], 1)

    def curvature(self, batch: Batch) -> Tensor:
        """(N, P, P): the Gauss-Newton matrix of the conjugate, sum_b mass_b J' inverse(H) J.

        H is the Hessian at y_b, and J the derivative of the gradient there by the parameters.
        """
        points, (count, dimension, size) = batch.points, batch.points.shape
        # D directions at each point, whose outer products sum to mass * inverse(H).
        directions = whitener(self.expansion(points).hessian) * batch.masses.sqrt()[:, None, None]
        directions = directions.transpose(1, 2).contiguous()

        def along(vectors: Tensor) -> Tensor:
            return (vectors @ directions.flatten(2)).view(count, -1, dimension, size)

        shares = self._softmax(points)[0][:, :, :, None]
        rises = along(self.slopes).unflatten(1, (self.groups, self.units))
        mean_rises = (rises * shares).sum(2, keepdim=True)
        by_weights = torch.addcmul(
            along(self.frame[..., :-1])[:, None],
            (rises - mean_rises).flatten(1, 2)[:, :, None],
            (self.frame @ with_ones(points))[:, None, :, None],
        ).mul_((shares.flatten(1, 2) * self.unit_heights[..., None])[:, :, None])
        by_heights = mean_rises[:, :, 0] * self.heights[..., None]
        by_mix = along(self.root)[:, :, None] * (self.factor.mT @ points)[:, None, :, None]
        by_mix += (self.root @ points)[:, :, None, None] * along(self.factor.mT)[:, None]
        rows = [by_weights.flatten(1, 2), by_heights, by_mix.flatten(1, 2), directions]
        jacobian = torch.cat(rows, 1).flatten(2)
        return jacobian @ jacobian.mT

"""The default input-convex network, with every derivative that training needs written out."""

from copy import copy
from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport.methods.tensors import LN2, LOWEST_EXPONENT, with_ones
from palette_bary.transport.sampling import Batch


class Expansion(NamedTuple):
    """A potential's first two derivatives at each point."""

    gradient: Tensor  # (N, D, B)
    hessian: Tensor  # (N, D, D, B)


class Units(NamedTuple):
    """The hidden layer at some points, from which any derivative there follows."""

    points: Tensor  # (N, D, B)
    shares: Tensor  # (N, G, M, B): each group's softmax
    top: Tensor  # (N, G, 1, B): its largest exponent
    total: Tensor  # (N, G, 1, B): the sum of its terms, over the largest

    @property
    def pooled(self) -> Tensor:
        """(N, G, B): each group's log-sum-exp."""
        return self.total.log().add_(self.top, alpha=LN2)[:, :, 0]


def whitener(hessian: Tensor) -> Tensor:
    """W with W'W = inverse(H), for (N, D, D, B).

    Elimination across the whole batch at once, which for small D is many times faster than LAPACK.
    """
    dimension = hessian.shape[1]
    identity = hessian.new_ones(dimension).diag()[..., None].expand_as(hessian)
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

    with u = (y, 1). The function is `floor`-strongly convex for any W, t, R and c, so no
    weight needs clamping. `root` is fixed, and only makes the parameters well scaled.
    All parameters live in one (N, P) tensor; call `refresh` after changing it.
    """

    def __init__(self, root: Tensor, floor: float, groups: int, units: int) -> None:
        count, dimension, _ = root.shape
        self.root, self.floor, self.groups, self.units = root, floor, groups, units
        self.identity = root.new_ones(dimension).diag()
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
        self.exponents = weights / LN2  # exp2 is several times faster than exp.
        self.slopes = weights[..., :-1].contiguous()
        self.heights = log_heights.exp()[..., None]
        self.unit_heights = self.heights.expand(-1, -1, self.units).flatten(1)[..., None]
        self.factor = torch.bmm(self.root, mix)
        self.quadratic = torch.baddbmm(self.identity, self.factor, self.factor.mT, beta=self.floor)
        self.shift = shift[..., None]
        self.tall_slopes = (self.slopes * self.unit_heights).mT.contiguous()

    def only(self, clouds: list[int], device: torch.device | None = None) -> Potentials:
        """A copy of some of the functions, on any device."""
        part = copy(self)
        part.identity = self.identity.to(device)
        part.root = self.root[clouds].to(device)
        part.parameters = self.parameters[clouds].to(device)
        part.refresh()
        return part

    def units_at(self, points: Tensor) -> Units:
        logits = torch.bmm(self.exponents, with_ones(points))
        logits = logits.view(len(points), self.groups, self.units, -1)
        top = logits.amax(2, keepdim=True)
        shares = logits.sub_(top).clamp_min_(LOWEST_EXPONENT).exp2_()
        total = shares.sum(2, keepdim=True)
        return Units(points, shares.div_(total), top, total)

    def value(self, units: Units) -> Tensor:
        half_linear = torch.baddbmm(self.shift, self.quadratic, units.points, alpha=0.5)
        return (half_linear * units.points).sum(1) + (units.pooled * self.heights).sum(1)

    def gradient(self, points: Tensor) -> Tensor:
        linear = torch.baddbmm(self.shift, self.quadratic, points)
        return linear.baddbmm_(self.tall_slopes, self.units_at(points).shares.flatten(1, 2))

    def expansion(self, units: Units) -> Expansion:
        """A group's gradient is the softmax mean of its slopes; its Hessian, their covariance."""
        count, dimension, size = units.points.shape
        shares = units.shares.flatten(1, 2)
        products = (self.tall_slopes[:, None] * self.slopes.mT[:, :, None]).flatten(1, 2)
        hessian = torch.baddbmm(self.quadratic.view(count, -1, 1), products, shares)
        hessian = hessian.view(count, dimension, dimension, size)
        means = self.slopes.unflatten(1, (self.groups, self.units)).mT @ units.shares
        tall_means = means * self.heights[..., None]
        for mean, tall_mean in zip(means.unbind(1), tall_means.unbind(1), strict=True):
            hessian.addcmul_(mean[:, :, None], tall_mean[:, None], value=-1)
        linear = torch.baddbmm(self.shift, self.quadratic, units.points)
        return Expansion(linear.add_(tall_means.sum(1)), hessian)

    def parameter_gradient(self, batch: Batch) -> Tensor:
        """(N, P): the derivative of sum_b mass_b f(y_b). Masses may be negative."""
        units = self.units_at(batch.points)
        weighted = (with_ones(batch.points) * batch.masses[:, None]).mT
        moments = torch.bmm(batch.points, weighted)
        by_units = torch.bmm(units.shares.flatten(1, 2), weighted)
        parts = [
            by_units.mul_(self.unit_heights),
            units.pooled.mul_(batch.masses[:, None]).sum(2, keepdim=True).mul_(self.heights),
            torch.bmm(torch.bmm(self.root, moments[..., :-1]), self.factor),
            moments[..., -1:],
        ]
        return torch.cat([part.flatten(1) for part in parts], 1)

    def curvature(self, batch: Batch) -> Tensor:
        """(N, P, P): the Gauss-Newton matrix of the conjugate, sum_b mass_b J' inverse(H) J.

        H is the Hessian at y_b, and J the derivative of the gradient there by the parameters.
        """
        points, (count, dimension, size) = batch.points, batch.points.shape
        # D directions at each point, whose outer products sum to mass * inverse(H).
        units = self.units_at(points)
        directions = whitener(self.expansion(units).hessian) * batch.masses.sqrt()[:, None, None]
        directions = directions.transpose(1, 2).contiguous()

        def along(vectors: Tensor) -> Tensor:
            return (vectors @ directions.flatten(2)).view(count, -1, dimension, size)

        shares = units.shares[:, :, :, None]
        rises = along(self.slopes).unflatten(1, (self.groups, self.units))
        mean_rises = (rises * shares).sum(2, keepdim=True)
        by_weights = torch.addcmul(
            torch.cat([directions, torch.zeros_like(directions[:, :1])], 1)[:, None],
            (rises - mean_rises).flatten(1, 2)[:, :, None],
            with_ones(points)[:, None, :, None],
        ).mul_((shares.flatten(1, 2) * self.unit_heights[..., None])[:, :, None])
        by_heights = mean_rises[:, :, 0] * self.heights[..., None]
        by_mix = along(self.root)[:, :, None] * (self.factor.mT @ points)[:, None, :, None]
        by_mix += (self.root @ points)[:, :, None, None] * along(self.factor.mT)[:, None]
        rows = [by_weights.flatten(1, 2), by_heights, by_mix.flatten(1, 2), directions]
        jacobian = torch.cat(rows, 1).flatten(2)
        return jacobian @ jacobian.mT

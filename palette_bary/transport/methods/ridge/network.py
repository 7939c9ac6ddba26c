"""The default input-convex network above 8 dimensions."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from palette_bary.transport.methods.ridge.profiles import Profiles
from palette_bary.transport.methods.tensors import with_only

# Both lie closest where the mass is: a ridge's input is near 0, and the shell's near 1.
RIDGE_NODES = 4 * np.sinh(np.linspace(-1.8, 1.8, 15)) / np.sinh(1.8)
SHELL_NODES = np.array([0, 0.3, 0.5, 0.65, 0.8, 0.93, 1.07, 1.2, 1.4, 1.65, 2, 2.6, 4])
LEAST_ROOM = 0.02  # As a share of the floor.


def finite(matrix: Tensor) -> Tensor:
    """For LAPACK, which would fail for all the networks if one had broken down."""
    return matrix.nan_to_num(0, 0, 0)


class Layer(NamedTuple):
    """The network at some points."""

    gradient: Tensor  # (N, D, B)
    slopes: Tensor  # (N, K, B): each ridge's h'
    ridge_cells: Tensor  # (N, K, B)
    shell_cells: Tensor  # (N, 1, B)


class RidgePotentials:
    """N convex functions, evaluated together on points (N, D, B) that have a covariance near I.

        f(w) = w'(F + R)w / 2 + c'w + sum_k h_k(v_k'w) / g_k + tr(R) s(sqrt(w'Rw / tr(R)))

    Each ridge h_k is a learned function along a learned unit vector v_k, with g_k = v_k'R^-1 v_k.
    The shell s is one of the radius, and makes tails lighter or heavier in all directions at once.

    They may curve downward, but by no more in all than the room R. So the Hessian is never below
    the floor F. Call `refresh` after changing anything, which sees to that.
    """

    def __init__(self, floor: Tensor, quadratic: Tensor, spots: Tensor) -> None:
        """F (D, D) and F + R (N, D, D) in double precision, and a random point for each ridge."""
        count, dimension, _ = quadratic.shape
        self.floor = floor.expand_as(quadratic).float()
        self.shift = self.floor.new_zeros(count, dimension, 1)
        self.set_room(quadratic - floor)
        self.directions = normalize(spots @ self.factor.mT.float(), dim=2)
        self.ridges = Profiles((count, len(spots)), RIDGE_NODES, (0, 1), floor.device)
        self.shell = Profiles((count, 1), SHELL_NODES, (1,), floor.device)
        self.refresh()

    def only(self, clouds: list[int], device: torch.device | None = None) -> RidgePotentials:
        """A copy of some of the functions, on any device."""
        part = with_only(self, clouds, device)
        part.ridges, part.shell = self.ridges.only(clouds, device), self.shell.only(clouds, device)
        return part

    def set_room(self, room: Tensor) -> None:
        """R is kept with its eigenvectors `axes`, eigenvalues `sizes`, and a factor of it."""
        floor = self.floor.double()
        sizes, axes = torch.linalg.eigh(finite(room))
        sizes = sizes.maximum(LEAST_ROOM * (axes * (floor @ axes)).sum(1))[:, None]
        self.factor = axes * sizes.sqrt()
        room = self.factor @ self.factor.mT
        self.room, self.axes, self.sizes = room.float(), axes.float(), sizes.float()
        self.trace = self.sizes.sum(2, keepdim=True)
        self.inverse = torch.linalg.inv_ex(room + floor).inverse.float()

    def refresh(self) -> None:
        """Where the units' dips add up to more than the room, those at fault are made shallower."""
        leans = self.directions @ self.axes / self.sizes.sqrt()
        self.gains = leans.square().sum(2, keepdim=True)
        self.outputs = (self.directions / self.gains).mT
        leans /= self.gains.sqrt()

        def loads() -> tuple[Tensor, Tensor]:
            """The share of the room that is used along each of D axes, if all dips coincide."""
            by_ridges, axes = torch.linalg.eigh(finite(leans.mT @ (leans * self.ridges.depths)))
            return by_ridges[..., None] + self.shell.depths, axes

        self.ridges.level()
        self.shell.level()
        used, axes = loads()
        kept = 1 / used.clamp_min(1)
        self.ridges.fill_dips((leans @ axes).square() @ kept)
        self.shell.fill_dips(kept.mean(1, keepdim=True))
        # That leaves a little excess, which dwindles as the steps do.
        scale = 1 / loads()[0].amax(1, keepdim=True).clamp_min(1)
        self.ridges.tabulate(scale)
        self.shell.tabulate(scale)

    def layer(self, points: Tensor) -> Layer:
        pulled = self.room @ points
        radii = ((points * pulled).sum(1, keepdim=True) / self.trace).clamp_min(1e-12).sqrt()
        swell, shell_cells = self.shell.read(radii.clone())
        slopes, ridge_cells = self.ridges.read(self.directions @ points)
        gradient = torch.baddbmm(self.shift, self.floor, points).addcmul_(pulled, 1 + swell / radii)
        return Layer(gradient.baddbmm_(self.outputs, slopes), slopes, ridge_cells, shell_cells)

    def gradient(self, points: Tensor) -> Tensor:
        return self.layer(points).gradient

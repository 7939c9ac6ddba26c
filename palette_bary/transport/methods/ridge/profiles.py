"""Learned activations: functions of one number, whose second derivatives are linear splines."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from palette_bary.transport.methods.tensors import with_only

CELLS = 64  # Of the table of each h'.
DAMPING = 0.003  # Of Newton's step, for the bends that meet no mass.
# Bends decay in proportion to the noise, and faint ones most, so that idle units stay flat.
SPARSITY, FAINT = 2.0, 0.01


class Profiles:
    """(N, K) functions h, each kept as a table of h' over the same evenly spaced knots.

    Whatever part of h' the network's quadratic could supply is taken out of it, by least squares
    under the mass that the function meets. Training one then does not upset the other.

    Args:
        nodes: Where the spline h'' bends. Beyond the outer ones it is constant.
        trends: The powers of t to take out of h', ending with 1. Without 0, h'(first node) is 0.

    Attributes:
        bends: (N, K, nodes), the parameters: h'' at the nodes. Call `tabulate` after a change.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        nodes: NDArray[np.float64],
        trends: tuple[int, ...],
        device: torch.device,
    ) -> None:
        knots = np.linspace(nodes[0], nodes[-1], CELLS + 1)
        self.low, self.width = float(knots[0]), float(knots[1] - knots[0])
        middles = knots[:-1] + self.width / 2
        hats = np.array([np.interp(middles, nodes, peak) for peak in np.eye(len(nodes))])
        ramps = np.pad(hats.cumsum(1) * self.width, [(0, 0), (1, 0)])
        functions = np.vstack([ramps, *(knots**power for power in trends)])
        self.functions = torch.tensor(functions, dtype=torch.float32, device=device)
        self.bends = self.functions.new_zeros(*shape, len(nodes))
        self.mass = self.functions.new_zeros(*shape, CELLS + 1)
        self.meet(self.mass[..., 1:] + 1 / CELLS, share=1)

    def only(self, clouds: list[int], device: torch.device | None = None) -> Profiles:
        return with_only(self, clouds, device, shared="functions")

    def meet(self, histogram: Tensor, share: float) -> None:
        """Blend a batch into the running mass. Fit each ramp's trends, and relate what is left."""
        self.mass.lerp_((pad(histogram, (1, 0)) + pad(histogram, (0, 1))) / 2, share)
        ramps, trends = slice(self.bends.shape[2]), slice(self.bends.shape[2], None)
        products = (self.functions[:, None] * self.functions).flatten(0, 1).double()
        gram = (self.mass.double() @ products.T).unflatten(2, (len(self.functions), -1))
        gram[..., trends, trends].diagonal(dim1=2, dim2=3).add_(1e-4)
        fitted = torch.linalg.solve_ex(gram[..., trends, trends], gram[..., trends, ramps]).result
        self.gram = (gram[..., ramps, ramps] - gram[..., ramps, trends] @ fitted).float()
        self.fitted = fitted.float()

    def level(self) -> None:
        """Take the linear trend out of h'. The ramps sum to t, so all bends shift alike."""
        self.bends -= (self.fitted[:, :, -1] * self.bends).sum(2, keepdim=True)

    @property
    def depths(self) -> Tensor:
        """(N, K, 1): how far below 0 each h'' goes."""
        return -self.bends.amin(2, keepdim=True).clamp_max(0)

    def fill_dips(self, kept: Tensor) -> None:
        """Keep only this share (N, K, 1) of each depth, and none that is over 1."""
        self.bends = self.bends.maximum(-(self.depths * kept).clamp_max(1))
        self.level()

    def tabulate(self, scale: Tensor) -> None:
        """Of `scale` times the functions."""
        trends = (self.fitted * self.bends[:, :, None]).sum(3)
        trends[..., -1] = 0  # Only `level` may change h'', which convexity rests on.
        self.table = torch.cat([self.bends, -trends], 2) @ self.functions * scale
        self.rises = self.table.diff()
        self.bases = self.table[..., :-1] - self.rises * torch.arange(CELLS, device=scale.device)

    def read(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """h' at (N, K, B) inputs, which are overwritten, and the cells that they fall in."""
        places = inputs.sub_(self.low).div_(self.width)
        cells = places.clamp(0, CELLS - 1).nan_to_num_().long()
        return self.bases.gather(2, cells).addcmul_(self.rises.gather(2, cells), places), cells

    def histogram(self, cells: Tensor, masses: Tensor) -> Tensor:
        """(N, K, CELLS), of points with the masses (N, B)."""
        return torch.zeros_like(self.rises).scatter_add_(2, cells, masses[:, None].expand_as(cells))

    def energies(self) -> tuple[Tensor, Tensor]:
        """The mean squares of h' and of h'', each (N, K, 1)."""
        in_cells = (self.mass[..., 1:] + self.mass[..., :-1]) / 2
        first = (self.mass * self.table.square()).sum(2, keepdim=True)
        return first, (in_cells * self.rises.square()).sum(2, keepdim=True) / self.width**2

    def newton_step(self, surplus: Tensor, noise: float) -> Tensor:
        """What to take from the bends to lower the sum of h over `surplus`, a signed histogram."""
        nodes = self.bends.shape[2]
        # By parts, that sum is the integral of h' times the surplus that lies beyond.
        beyond = pad(surplus.cumsum(2), (1, 0)) * -self.width
        by_function = beyond @ self.functions.T
        gradient = by_function[..., :nodes] - (by_function[..., nodes:, None] * self.fitted).sum(2)
        strength = self.bends.square().mean(2, keepdim=True).sqrt()
        decay = noise * (1 + SPARSITY / (strength + FAINT))
        damped = self.gram + torch.diag_embed((DAMPING + decay).expand_as(gradient))
        step = torch.linalg.solve_ex(damped, gradient + decay * self.bends).result
        return step / step.abs().amax(2, keepdim=True).clamp_min(1)

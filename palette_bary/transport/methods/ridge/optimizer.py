"""Gauss-Newton steps for the ridge network, by blocks, each with a closed form of its own.

The objective is E_target f + E_cloud conjugate(f). Its gradient is that of f's sum over the target,
less its sum over the push-forward. Its curvature is taken to be that of the quadratic alone.
"""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from palette_bary.transport.methods.ridge.network import RidgePotentials
from palette_bary.transport.methods.ridge.profiles import Profiles
from palette_bary.transport.sampling import Batch

LONGEST_TURN = 0.3  # Radians. A faint ridge always turns this far, which is how it searches.
TURN_DAMPING = 1e-4  # Keeps the curvature of a flat ridge above 0.
MASS_MEMORY = 0.9  # The old histogram's share in a profile's running mass.
NOISE = 0.6  # What a step adds to a profile, in units of the rate over the batch's size.
QUADRATIC_PACE = 4.0  # Its rate is at most this over the step's number, like a running mean's.


def descend(phi: RidgePotentials, target: Batch, pushed: Batch, rate: float, step: int) -> None:
    points, masses = target.joined(pushed, sign=-1)
    layer, weighted = phi.layer(points), (points * masses[:, None]).mT
    turn_ridges(phi, layer.slopes @ weighted, rate)
    bend(phi.ridges, layer.ridge_cells, target.masses, pushed.masses, rate, step)
    bend(phi.shell, layer.shell_cells, target.masses, pushed.masses, rate, step)
    rate = min(rate, QUADRATIC_PACE / (step + 1))
    phi.shift -= rate * (phi.floor + phi.room) @ weighted.sum(1)[..., None]
    stretch_room(phi, points @ weighted, rate)
    phi.refresh()


def turn_ridges(phi: RidgePotentials, gradient: Tensor, rate: float) -> None:
    """Along the room's axes, the curvature for each ridge's direction is diagonal."""
    directions, gradient = phi.directions @ phi.axes, gradient @ phi.axes
    slope_energy, bend_energy = phi.ridges.energies()
    softness = 1 / (phi.sizes * phi.gains)
    curvature = (slope_energy + TURN_DAMPING) * softness + bend_energy + TURN_DAMPING
    turn, outward = gradient / curvature, directions / curvature
    # The directions stay unit vectors, so the best step is sought among those that are sideways.
    turn -= outward * (turn * directions).sum(2, True) / (outward * directions).sum(2, True)
    angle = (turn.square() * (1 + softness) / 2).sum(2, keepdim=True).sqrt()
    turn *= rate * (LONGEST_TURN / angle).clamp_max(1)
    phi.directions = normalize(phi.directions - turn @ phi.axes.mT, dim=2)


def bend(
    profiles: Profiles, cells: Tensor, target: Tensor, pushed: Tensor, rate: float, step: int
) -> None:
    """`cells` holds the target's points and then the push-forward's, which have those masses."""
    size = target.shape[1]
    wanted = profiles.histogram(cells[..., :size], target)
    found = profiles.histogram(cells[..., size:], pushed)
    profiles.meet((wanted + found) / 2, share=max(1 - MASS_MEMORY, 1 / (step + 1)))
    profiles.bends -= rate * profiles.newton_step(wanted - found, noise=NOISE * rate / size)


def stretch_room(phi: RidgePotentials, surplus: Tensor, rate: float) -> None:
    """Newton's step for a surplus of second moments solves a Lyapunov equation.

    It is taken on the room's factor, so that the room stays positive.
    """
    ratios = (phi.sizes / phi.sizes.mT).sqrt()
    strain = phi.axes.mT @ surplus @ phi.axes / (ratios + ratios.mT)
    strain /= torch.linalg.vector_norm(strain, dim=2, keepdim=True).amax(1, True).clamp_min(1)
    factor = phi.factor - rate / 2 * phi.factor @ strain.double()
    phi.set_room(factor @ factor.mT)

"""The w with grad f(w) = x for the ridge network, whose Hessians would cost too much.

Each point runs BFGS with a memory of one step, on top of the inverse of the network's quadratic.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport.methods.inversion_loop import settle, yardstick
from palette_bary.transport.methods.ridge.network import RidgePotentials

OVERSHOOT = 0.8  # A step fails if it ends going uphill this steeply, for its slope at the start.


class SecantSearch(NamedTuple):
    """The best w so far, its x - grad f(w), the quadratic's step for that, and the step to try."""

    best: Tensor
    residual: Tensor
    plain_step: Tensor
    step: Tensor

    @property
    def error(self) -> Tensor:
        return self.plain_step.square().mean(1, keepdim=True).sqrt() / yardstick(self.best)


def dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


def search_from(phi: RidgePotentials, x: Tensor, w: Tensor) -> SecantSearch:
    residual = x - phi.gradient(w)
    plain_step = phi.inverse @ residual
    return SecantSearch(w, residual, plain_step, plain_step)


def advance(phi: RidgePotentials, x: Tensor, last: SecantSearch) -> SecantSearch:
    """Try the step. If it overshoots, go back and end it where its slope should be 0."""
    new = search_from(phi, x, last.best + last.step)
    fall_before, fall_after = dot(last.residual, last.step), dot(new.residual, last.step)
    curvature = (fall_before - fall_after).clamp_min(1e-20)
    left = fall_after / curvature  # How much more of the last step was needed.
    across = new.plain_step - left * (last.plain_step - new.plain_step)
    along = left - dot(last.residual - new.residual, across) / curvature
    # Rounding can hide the curvature of a tiny step.
    is_curved = curvature > 1e-3 * fall_before.abs() + 1e-12
    step = torch.where(is_curved, across + along * last.step, new.plain_step)
    failed = fall_after < -OVERSHOOT * fall_before
    again = last._replace(step=last.step * fall_before / curvature)
    onward = new._replace(step=step)
    return SecantSearch(*(torch.where(failed, *both) for both in zip(again, onward, strict=True)))


def solve(
    phi: RidgePotentials, x: Tensor, precision: float, most_steps: int | None = None
) -> tuple[Tensor, Tensor]:
    """The answers, and which of them had not settled."""
    first = search_from(phi, x, phi.inverse @ (x - phi.shift))
    return settle(lambda x, last, _: advance(phi, x, last), x, first, precision, most_steps)

"""The gradient of a potential's conjugate: the y with grad f(y) = x, by Newton's method."""

from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport.methods.default.network import Expansion, Potentials, whitener
from palette_bary.transport.methods.inversion_loop import settle, yardstick

BACKTRACK = 0.4  # The share of a failed step that is tried next.
PRECISION = 2e-2  # The size of the last step. Newton's error after it is far smaller.
ROUNDING = 1e-6  # A score that is higher by this share still counts as no worse.
USUAL_STEPS = 8  # A point that needs more has far to go, or is hopping across a sharp valley.


class NewtonSearch(NamedTuple):
    """The best y so far for minimizing f(y) - <x, y>, its score, and the step to try from it."""

    best: Tensor
    score: Tensor
    step: Tensor

    @property
    def error(self) -> Tensor:
        return self.step.abs().amax(1, keepdim=True) / yardstick(self.best)


def newton_step(expansion: Expansion, x: Tensor, reach: Tensor | None = None) -> Tensor:
    """Shortened to `reach`, or to 1, where it is long, since the Hessian won't hold that far."""
    white = whitener(expansion.hessian)
    residual = (white * (x - expansion.gradient)[:, None]).sum(2)
    relative = residual if reach is None else residual / reach
    damping = (1 + relative.square().sum(1, keepdim=True)).rsqrt()
    return (white * residual[:, :, None]).sum(1) * damping


def advance(
    potentials: Potentials,
    x: Tensor,
    y: Tensor,
    last: NewtonSearch | None,
    reach: Tensor | None = None,
    slack: float = ROUNDING,
) -> NewtonSearch:
    """Try y. Where it is no better than the last point, go back and shorten the step."""
    units = potentials.units_at(y)
    value, step = potentials.value(units), newton_step(potentials.expansion(units), x, reach)
    score = (value - (x * y).sum(1))[:, None]
    if last is None:
        return NewtonSearch(y, score, step)
    worse = score >= last.score + slack * (1 + value.abs()[:, None])
    return NewtonSearch(
        torch.where(worse, last.best, y),
        torch.minimum(score, last.score),
        torch.where(worse, last.step * BACKTRACK, step),
    )


def improve(potentials: Potentials, x: Tensor, y: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """The gradient at the guess y, and the guess after some steps.

    Their number is fixed, so that training never waits for the host.
    """
    if steps == 1:  # With no second look, there is no use for a score.
        expansion = potentials.expansion(potentials.units_at(y))
        return expansion.gradient, y + newton_step(expansion, x)
    gradient, search = potentials.gradient(y), None
    for _ in range(steps):
        search = advance(potentials, x, y, search)
        y = search.best + search.step
    return gradient, y


def solve(potentials: Potentials, x: Tensor, y: Tensor) -> Tensor:
    """From the guess y. A point that doesn't settle is NaN."""

    def onward(x: Tensor, last: NewtonSearch, steps: int) -> NewtonSearch:
        y = last.best + last.step
        if steps < USUAL_STEPS:
            return advance(potentials, x, y, last, yardstick(y))
        return advance(potentials, x, y, last, yardstick(y) * (steps / USUAL_STEPS) ** 2, slack=0)

    first = advance(potentials, x, y, None, yardstick(y))
    found, is_unsettled = settle(onward, x, first, PRECISION)
    return found.masked_fill_(is_unsettled, torch.nan)

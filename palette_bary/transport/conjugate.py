"""The gradient of a potential's conjugate: the y with grad f(y) = x, by Newton's method."""

from typing import NamedTuple

import torch
from torch import Tensor

from palette_bary.transport.icnn import Expansion, Potentials, whitener

BACKTRACK = 0.4
PRECISION = 2e-2  # The size of the last step. Newton's error after it is far smaller.
MOST_STEPS = 60


class Search(NamedTuple):
    """The best y so far for minimizing f(y) - <x, y>, its score, and the step to try from it."""

    best: Tensor
    score: Tensor
    step: Tensor


def newton_step(expansion: Expansion, x: Tensor) -> Tensor:
    """Shortened where it is long, since the Hessian won't hold that far."""
    white = whitener(expansion.hessian)
    residual = (white * (x - expansion.gradient)[:, None]).sum(2)
    damping = (1 + residual.square().sum(1, keepdim=True)).rsqrt()
    return (white * residual[:, :, None]).sum(1) * damping


def advance(potentials: Potentials, x: Tensor, y: Tensor, last: Search | None) -> Search:
    """Try y. Where it is no better than the last point, go back and shorten the step."""
    units = potentials.units_at(y)
    value, step = potentials.value(units), newton_step(potentials.expansion(units), x)
    score = (value - (x * y).sum(1))[:, None]
    if last is None:
        return Search(y, score, step)
    worse = score > last.score + 1e-6 * (1 + value.abs()[:, None])
    return Search(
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
    """Step until every point has settled, dropping those that have."""
    result, search = y.clone(), None
    active = torch.arange(x.shape[2], device=x.device)
    for _ in range(MOST_STEPS):
        search = advance(potentials, x, y, search)
        y = search.best + search.step
        result.index_copy_(2, active, y)
        moving = (search.step.abs() > PRECISION).flatten(0, 1).any(0).nonzero()[:, 0]
        if not len(moving):
            break
        active = active[moving]
        x, y, *state = (
            values.gather(2, moving.expand(*values.shape[:2], -1)) for values in (x, y, *search)
        )
        search = Search(*state)
    return result

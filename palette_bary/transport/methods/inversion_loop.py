"""Runs a search for each of many points, until all have settled."""

from collections.abc import Callable, Iterator
from typing import Protocol

import torch
from torch import Tensor

MOST_STEPS = 1000  # A point that is still moving then is reported as unsettled.
NEAR = 20.0  # In multiples of the target's spread.


class Search(Protocol):
    """A named tuple of tensors (N, ..., B): the best points so far, and the steps to try next."""

    @property
    def best(self) -> Tensor: ...
    @property
    def step(self) -> Tensor: ...
    @property
    def error(self) -> Tensor:
        """(N, 1, B): about how far each point is from its answer."""

    def __iter__(self) -> Iterator[Tensor]: ...


def yardstick(points: Tensor) -> Tensor:
    """(N, 1, B): 1, but more for points so far out that floats only have relative precision."""
    return (points.abs().amax(1, keepdim=True) / NEAR).clamp_min_(1)


def settle[State: Search](
    onward: Callable[[Tensor, State, int], State],
    x: Tensor,
    search: State,
    precision: float,
    most_steps: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The answers (N, D, B), and which of them (N, 1, B) had not settled when the steps ran out.

    `onward` is given the points that are left, their search, and the number of steps so far.
    """
    found, active = search.best + search.step, torch.arange(x.shape[2], device=x.device)
    for steps in range(1, most_steps or MOST_STEPS):
        moving = (search.error > precision).any(0).nonzero()[:, 1]
        if not len(moving):
            break
        if len(moving) < len(active):
            active = active[moving]
            x, *state = (
                values.gather(2, moving.expand(*values.shape[:2], -1)) for values in (x, *search)
            )
            search = type(search)(*state)
        search = onward(x, search, steps)
        found.index_copy_(2, active, search.best + search.step)
    is_unsettled = torch.zeros_like(found[:, :1], dtype=torch.bool)
    return found, is_unsettled.index_copy_(2, active, search.error > precision)

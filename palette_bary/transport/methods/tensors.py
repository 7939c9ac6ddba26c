"""What the methods' networks share. Their tensors have a row for each cloud."""

import math
from copy import copy

import torch
from torch import Tensor

LN2 = math.log(2)
# Softmax terms are held above 2**-40: denormal floats make matrix products crawl.
LOWEST_EXPONENT = -40.0


def with_ones(points: Tensor) -> Tensor:
    return torch.cat([points, torch.ones_like(points[:, :1])], 1)


def with_only[Holder](
    holder: Holder, clouds: list[int], device: torch.device | None = None, shared: str = ""
) -> Holder:
    """A copy whose tensors have only these clouds' rows. The one named `shared` stays whole."""
    part = copy(holder)
    for name, state in vars(holder).items():
        if isinstance(state, Tensor):
            setattr(part, name, (state if name == shared else state[clouds]).to(device))
    return part

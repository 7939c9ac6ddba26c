"""The rule for weights, which images and point clouds share."""

import math
from collections.abc import Sequence

from palette_bary.errors import UsageError


def normalized(weights: Sequence[float] | None, count: int) -> list[float]:
    """One share per input, summing to 1. Without weights the shares are equal."""
    if weights is None:
        return [1 / count] * count
    if len(weights) != count:
        raise UsageError(f"give one weight per input: got {len(weights)} for {count} inputs")
    for weight in weights:
        if not 0 <= weight < math.inf:
            raise UsageError(f"a weight must be finite and not negative, but one is {weight}")
    if not (largest := max(weights)):
        raise UsageError("at least one weight must be above 0")
    total = math.fsum(weight / largest for weight in weights)
    return [float(weight / largest / total) for weight in weights]

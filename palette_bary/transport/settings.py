"""How a fit is configured."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from palette_bary.errors import UsageError

OnStep = Callable[[float], None]
"""Told after each step what share of the training is done."""


@dataclass(frozen=True)
class DefaultMethod:
    """One-layer ICNNs with a bounded slope, trained by damped Gauss-Newton steps.

    Attributes:
        max_slope: The most that a map onto the barycenter may stretch any direction.
        groups, units: Up to 8 dimensions, each conjugate potential has `groups` log-sum-exps of
            `units` terms. By default there are two groups per dimension, and at least 8.
        start: Begin at the closed-form Gaussian maps, or at the identity.
        rate: The share of a full Gauss-Newton step that is taken. Above 8 dimensions, half that.
        newton_steps: Up to 8 dimensions, corrections to each forward guess during training.
        ridges: Above 8 dimensions, each potential's ridge units. By default, four per dimension.
    """

    max_slope: float = 10.0
    groups: int | None = None
    units: int = 8
    start: Literal["gaussian", "identity"] = "gaussian"
    rate: float = 0.65
    newton_steps: int = 2
    ridges: int | None = None

    def __post_init__(self) -> None:
        if not self.max_slope > 1:
            raise UsageError(f"max_slope must be above 1, not {self.max_slope}")
        if (self.groups is not None and self.groups < 1) or self.units < 2:
            raise UsageError("groups must be at least 1, and units at least 2")
        if self.ridges is not None and self.ridges < 1:
            raise UsageError(f"ridges must be at least 1, not {self.ridges}")
        if self.start not in ("gaussian", "identity"):
            raise UsageError(f"start must be gaussian or identity, not {self.start!r}")


@dataclass(frozen=True)
class PaperMethod:
    """The dense ICNNs and the objective of Korotin et al. 2021, with their settings.

    Attributes:
        cycle_weight: The paper's lambda.
        congruence_weight: The paper's tau.
        pretraining_steps: Steps that fit every network to the identity first.
    """

    cycle_weight: float = 10.0
    congruence_weight: float = 5.0
    rate: float = 1e-3
    pretraining_steps: int = 1000


@dataclass(frozen=True)
class SharpMethod:
    """For clouds with gaps and holes, in two or three dimensions. Its maps have no slope bound.

    Attributes:
        units: The terms of each log-sum-exp. All that is mapped lands on or between as many points.
        blur: The size of the finest detail, as a share of the barycenter's spread along an axis.
    """

    units: int = 1024
    blur: float = 0.02

    def __post_init__(self) -> None:
        if self.units < 2:
            raise UsageError(f"units must be at least 2, not {self.units}")
        if not 0 < self.blur <= 1:
            raise UsageError(f"blur must be above 0 and at most 1, not {self.blur}")


@dataclass(frozen=True)
class Anchor:
    """A little mass, uniform over the cube [low, high]^D, that the maps try to leave in place.

    It decides what a map does where its cloud has no points. For clouds much smaller than the
    cube, the mass is scaled down by the ratio of their variances.
    """

    low: float = 0.0
    high: float = 1.0
    mass: float = 1e-3


@dataclass(frozen=True)
class Solver:
    """A method and its budget.

    Attributes:
        steps: The training steps to take. With 0, the result is the method's start.
        batch: Points per cloud and step.
        tolerance: Stop after 45% of the steps if the push-forwards are then this close, as a
            sliced Wasserstein distance in the data's units.
        device: "auto", "cpu", "cuda" or "cuda:N".
        extra_runs: With a tolerance: how often to repeat the other 55% of the steps, for a cloud
            that is not that close yet and whose last run gained more than the tolerance.
    """

    method: DefaultMethod | PaperMethod | SharpMethod = field(default_factory=DefaultMethod)
    steps: int = 400
    batch: int = 1024
    tolerance: float = 0.0
    anchor: Anchor | None = None
    seed: int = 0
    device: str = "auto"
    extra_runs: int = 0

    def __post_init__(self) -> None:
        if min(self.steps, self.seed, self.extra_runs) < 0:
            raise UsageError("steps, seed and extra_runs must not be negative")
        if self.batch < 32:
            raise UsageError(f"batch must be at least 32, not {self.batch}")
        if self.anchor and not isinstance(self.method, DefaultMethod):
            raise UsageError("only the default method takes an anchor")

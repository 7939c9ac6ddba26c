"""How the solver is set up for colors, and how much work each image gets."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from palette_bary.color.arrays import LEVELS
from palette_bary.color.fitted_map import COARSE_LUT, FINE_LUT
from palette_bary.color.palette import POINTS
from palette_bary.fitting.devices import Device
from palette_bary.transport.settings import Anchor, DefaultMethod, Solver


class Budget(NamedTuple):
    """The work that one map gets: its training, the colors that this sees, and its LUT's size."""

    solver: Solver
    points: int = POINTS
    lut_size: int = FINE_LUT


def solver_with(groups: int, units: int, steps: int, batch: int, levels: float) -> Solver:
    method = DefaultMethod(groups=groups, units=units, newton_steps=1)
    return Solver(method, steps, batch, tolerance=levels / LEVELS)


ROUGH = Budget(solver_with(4, 6, steps=32, batch=128, levels=2.5), POINTS // 4, COARSE_LUT)
LIGHT = Budget(solver_with(6, 6, steps=54, batch=192, levels=1.5), POINTS // 4, COARSE_LUT)
MEDIUM = Budget(solver_with(6, 6, steps=72, batch=320, levels=1.25), POINTS // 2)
FULL = Budget(solver_with(8, 8, steps=100, batch=768, levels=0.6))
BEST = Budget(Solver(DefaultMethod(groups=12, units=8), steps=480, batch=1536))

SMALL_IMAGE, LARGE_IMAGE = 200_000, 5_000_000  # In pixels.


class Effort(NamedTuple):
    """What an effort gives to each kind of fit.

    Attributes:
        small, middling, large: For an image of that size, onto a palette that stays put.
        joint: For a set that is fitted all at once.
        vote: For the palette of a larger set. Errors average out there, so less will do.
        voters: How many of such a set are fitted to find it.
    """

    small: Budget
    middling: Budget
    large: Budget
    joint: Budget
    vote: Budget
    voters: int

    def for_image(self, pixels: float) -> Budget:
        if pixels < SMALL_IMAGE:
            return self.small
        return self.middling if pixels < LARGE_IMAGE else self.large


EFFORTS = {
    "fast": Effort(ROUGH, LIGHT, LIGHT, joint=LIGHT, vote=ROUGH, voters=16),
    "normal": Effort(LIGHT, MEDIUM, FULL, joint=FULL, vote=LIGHT, voters=32),
    "best": Effort(BEST, BEST, BEST, joint=BEST, vote=FULL, voters=256),
}


@dataclass(frozen=True)
class FitSettings:
    effort: str
    max_slope: float
    seed: int
    device: Device = field(default_factory=Device)
    natural: bool = False

    def solver(self, budget: Budget, device: str) -> Solver:
        base = budget.solver
        assert isinstance(base.method, DefaultMethod)
        method = replace(base.method, max_slope=self.max_slope)
        return replace(base, method=method, anchor=Anchor(), seed=self.seed, device=device)

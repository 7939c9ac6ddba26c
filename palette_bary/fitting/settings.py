"""How the solver is set up for colors, and how much work each image gets."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any, NamedTuple

from palette_bary.color.arrays import LEVELS
from palette_bary.color.fitted_map import COARSE_LUT, FINE_LUT
from palette_bary.color.palette import POINTS
from palette_bary.fitting.devices import Device
from palette_bary.fitting.found import Found
from palette_bary.transport.settings import Anchor, DefaultMethod, Solver

FULLY_DRAWN = 4  # Up to so many clouds of a joint fit each get a whole batch.


class Budget(NamedTuple):
    """The work that one map gets: its training, the colors that this sees, and its LUT's size.

    In natural mode that training gives a draft, and `refit` trains the map on so many `pairs`.
    """

    solver: Solver
    points: int = POINTS
    lut_size: int = FINE_LUT
    pairs: int = 1536
    refit: Solver = Solver(DefaultMethod(groups=10), steps=50)

    def shared_by(self, clouds: int) -> Budget:
        """A joint fit runs on one core, so a larger set draws fewer points from each cloud."""
        batch = int(self.solver.batch * min(1, max(0.5, FULLY_DRAWN / clouds)))
        return self._replace(solver=replace(self.solver, batch=batch // 64 * 64))


def light_budget(groups: int, steps: int, batch: int, levels: float, refit_steps: int) -> Budget:
    """A short fit, which goes on only for a cloud that is hard."""
    method = DefaultMethod(groups=groups, units=6, newton_steps=1)
    solver = Solver(method, steps, batch, tolerance=levels / LEVELS, extra_runs=3)
    refit = Solver(DefaultMethod(groups=8, units=6), refit_steps)
    return Budget(solver, POINTS // 4, COARSE_LUT, pairs=4 * batch, refit=refit)


ROUGH = light_budget(groups=4, steps=32, batch=192, levels=1.2, refit_steps=20)
LIGHT = light_budget(groups=6, steps=46, batch=192, levels=0.7, refit_steps=24)
MEDIUM = light_budget(groups=6, steps=54, batch=320, levels=0.7, refit_steps=40)
VOTE = LIGHT._replace(solver=replace(LIGHT.solver, extra_runs=0))
FULL = Budget(Solver(DefaultMethod(groups=8, newton_steps=1), 120, 768, tolerance=0.5 / LEVELS))
BEST = Budget(
    Solver(DefaultMethod(groups=12), steps=480, batch=1536),
    pairs=4096,
    refit=Solver(DefaultMethod(groups=12), steps=150),
)

SMALL_IMAGE, LARGE_IMAGE = 200_000, 2_500_000  # In pixels.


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
    "fast": Effort(ROUGH, LIGHT, LIGHT, joint=MEDIUM, vote=ROUGH, voters=16),
    "normal": Effort(LIGHT, MEDIUM, FULL, joint=FULL, vote=VOTE, voters=32),
    "best": Effort(BEST, BEST, BEST, joint=BEST, vote=FULL, voters=256),
}


@dataclass(frozen=True)
class FitSettings:
    """How a run fits.

    Attributes:
        found: What the first few images of a large set had in common. The rest go by it.
        share_out: Like `starmap`. It runs a batch's work between trainings, on any idle workers.
    """

    effort: str
    max_slope: float
    seed: int
    device: Device
    natural: bool
    found: Found | None = None
    share_out: Callable[..., Iterator[Any]] = starmap

    def solver(self, base: Solver, device: str) -> Solver:
        assert isinstance(base.method, DefaultMethod)
        method = replace(base.method, max_slope=self.max_slope)
        return replace(base, method=method, anchor=Anchor(), seed=self.seed, device=device)

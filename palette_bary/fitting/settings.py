"""How the solver is set up for colors."""

from dataclasses import dataclass, field, replace

from palette_bary.color.arrays import LEVELS
from palette_bary.fitting.devices import Device
from palette_bary.transport.settings import Anchor, DefaultMethod, Solver

EFFORTS = {
    "fast": Solver(
        DefaultMethod(groups=6, units=6, newton_steps=1),
        steps=44,
        batch=512,
        tolerance=1.5 / LEVELS,
    ),
    "normal": Solver(
        DefaultMethod(groups=8, units=8, newton_steps=1),
        steps=160,
        batch=1024,
        tolerance=0.75 / LEVELS,
    ),
    "best": Solver(DefaultMethod(groups=12, units=8), steps=640, batch=1536),
}


@dataclass(frozen=True)
class FitSettings:
    effort: str
    max_slope: float
    seed: int
    device: Device = field(default_factory=Device)
    natural: bool = False

    def solver(self, base: Solver, device: str) -> Solver:
        assert isinstance(base.method, DefaultMethod)
        method = replace(base.method, max_slope=self.max_slope)
        return replace(base, method=method, anchor=Anchor(), seed=self.seed, device=device)

"""The training loop that all methods share, and the solver's entry points."""

import math
from collections.abc import Sequence
from itertools import pairwise, starmap
from typing import Protocol

from palette_bary.errors import DivergenceError
from palette_bary.transport.devices import one_thread, plain_modes, resolve, threads_for
from palette_bary.transport.maps import NetworkPair
from palette_bary.transport.methods.default.trainer import DefaultTrainer
from palette_bary.transport.methods.paper.trainer import PaperTrainer
from palette_bary.transport.methods.ridge.trainer import RidgeTrainer
from palette_bary.transport.methods.sharp import SharpTrainer
from palette_bary.transport.points import ArrayKind, Points, Sampler
from palette_bary.transport.problem import Problem
from palette_bary.transport.result import Barycenter
from palette_bary.transport.settings import OnStep, PaperMethod, SharpMethod, Solver
from palette_bary.transport.verdict import CloudFit, judge

FEW_DIMENSIONS = 8  # Up to here, Hessians and whole Gauss-Newton matrices are cheap.
# With a tolerance, this share of the steps is a run of its own, after which the fit is measured.
FIRST_RUN = 0.45
# Any faster, a later run is chaotic, and rounding picks one of many good maps. But a cloud's map
# to a fixed target must not depend on the batch that it was in.
LATER_PACE = 0.35
LAST_STEPS = 8  # A run's pace falls as if to reach 0 about this many steps after its end.


class Trainer(Protocol):
    """What each method provides."""

    problem: Problem

    @property
    def pair(self) -> NetworkPair: ...
    def step(self, step: int, progress: float, pace: float) -> None: ...
    def only(self, clouds: list[int]) -> Trainer: ...


def barycenter(
    clouds: Sequence[Points | Sampler],
    weights: Sequence[float] | None = None,
    solver: Solver | None = None,
    on_step: OnStep | None = None,
) -> Barycenter:
    """Fit the Q that minimizes sum_n a_n W2^2(P_n, Q), with the optimal map from each P_n.

    Args:
        clouds: Each is an array or a tensor (count, D), or a function `(count, rng) -> (count, D)`.
        weights: The a_n, which are normalized. A cloud with weight 0 gets a map but no vote.

    Raises:
        DivergenceError: If training broke down.
    """
    return solve(clouds, weights, None, solver or Solver(), on_step)


def transport_to(
    clouds: Sequence[Points | Sampler],
    target: Points | Sampler,
    solver: Solver | None = None,
    on_step: OnStep | None = None,
) -> Barycenter:
    """Fit the optimal map from each cloud onto `target`, which takes the barycenter's place.

    The clouds don't affect each other. Each stops on its own, and has its own verdict.

    Raises:
        DivergenceError: If training broke down for every cloud.
    """
    return solve(clouds, None, target, solver or Solver(), on_step)


@plain_modes()
def solve(
    clouds: Sequence[Points | Sampler],
    weights: Sequence[float] | None,
    target: Points | Sampler | None,
    solver: Solver,
    on_step: OnStep | None,
) -> Barycenter:
    name, given_on = solver.device, ArrayKind.of(next(iter(clouds), None)).device
    if name == "auto" and given_on and given_on.type == "cuda":
        name = str(given_on)
    with one_thread():
        problem = Problem(clouds, weights, target, solver, resolve(name))
    with threads_for(problem.dimension):
        return train(problem, solver, on_step)


def new_trainer(problem: Problem, solver: Solver) -> Trainer:
    if isinstance(solver.method, PaperMethod):
        return PaperTrainer(problem, solver.method)
    if isinstance(solver.method, SharpMethod):
        return SharpTrainer(problem, solver.method)
    if problem.dimension > FEW_DIMENSIONS:
        return RidgeTrainer(problem, solver.method)
    return DefaultTrainer(problem, solver.method, will_train=solver.steps > 0)


def run_steps(trainer: Trainer, steps: range, total: int, on_step: OnStep | None) -> None:
    """The pace falls toward the run's end, which averages out the noise of the batches."""
    top_pace = LATER_PACE if steps.start and trainer.problem.fixed_target else 1
    for step in steps:
        pace = min(top_pace, 1.25 * (steps.stop - step) / len(steps) + LAST_STEPS / total)
        trainer.step(step, step / total, pace)
        if on_step:
            on_step(min(1, (step + 1) / total))


def runs_of(solver: Solver) -> list[range]:
    """The steps of each run. A cloud is measured after each, and may then stop."""
    if not solver.tolerance:
        return [range(solver.steps)]
    first = int(FIRST_RUN * solver.steps)
    ends = [first + (solver.steps - first) * run for run in range(2 + solver.extra_runs)]
    return list(starmap(range, pairwise([0, *ends])))


def goes_on(fit: CloudFit, before: CloudFit | None, tolerance: float) -> bool:
    """Not if it is close enough, nor if its last run did little, as happens at the slope limit."""
    gain = before.mismatch**0.5 - fit.mismatch**0.5 if before else math.inf
    return fit.mismatch > tolerance**2 and gain > tolerance


def train(problem: Problem, solver: Solver, on_step: OnStep | None) -> Barycenter:
    trainer, clouds = new_trainer(problem, solver), list(range(problem.count))
    latest: dict[int, CloudFit] = {}
    for steps in runs_of(solver):
        run_steps(trainer, steps, solver.steps, on_step)
        verdicts, congruence = judge(trainer.problem, trainer.pair, steps.stop)
        places = [
            place
            for place, (cloud, fit) in enumerate(zip(clouds, verdicts, strict=True))
            if goes_on(fit, latest.get(cloud), solver.tolerance)
        ]
        latest.update(zip(clouds, verdicts, strict=True))
        if not places:
            break
        # A barycenter moves for as long as any of its clouds does.
        if problem.fixed_target and len(places) < len(clouds):
            trainer, clouds = trainer.only(places), [clouds[place] for place in places]
    if on_step:
        on_step(1.0)

    fits = tuple(latest.values())
    diverged = [cloud for cloud, fit in enumerate(fits) if fit.diverged]
    # A barycenter rests on all of its clouds, but a fixed target on none.
    if diverged and (not problem.fixed_target or len(diverged) == problem.count):
        raise DivergenceError(clouds=diverged)
    return Barycenter(fits, congruence, problem)

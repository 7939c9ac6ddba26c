"""The training loop that both methods share, and the solver's entry points."""

from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from numpy.typing import ArrayLike

from palette_bary.errors import DivergenceError
from palette_bary.transport.default_method import DefaultTrainer
from palette_bary.transport.devices import resolve
from palette_bary.transport.maps import Pair
from palette_bary.transport.paper_method import PaperTrainer
from palette_bary.transport.problem import Problem
from palette_bary.transport.result import Barycenter
from palette_bary.transport.sampling import Sampler
from palette_bary.transport.settings import PaperMethod, Solver
from palette_bary.transport.verdict import CloudFit, judge

OnStep = Callable[[float], None]
"""Told after each step what share of the training is done."""

# With a tolerance, this share of the steps is a run of its own, after which the fit is measured.
FIRST_RUN = 0.45
LAST_STEPS = 8  # A run's pace falls as if to reach 0 about this many steps after its end.


class Trainer(Protocol):
    """What each method provides."""

    problem: Problem

    @property
    def pair(self) -> Pair: ...
    def step(self, step: int, progress: float, pace: float) -> None: ...
    def only(self, clouds: list[int]) -> "Trainer": ...


def barycenter(
    clouds: Sequence[ArrayLike | Sampler],
    weights: Sequence[float] | None = None,
    solver: Solver | None = None,
    on_step: OnStep | None = None,
) -> Barycenter:
    """Fit the Q that minimizes sum_n a_n W2^2(P_n, Q), with the optimal map from each P_n.

    Args:
        clouds: Each is an array (count, D), or a function `(count, rng) -> (count, D)`.
        weights: The a_n, which are normalized. A cloud with weight 0 gets a map but no vote.

    Raises:
        DivergenceError: If training broke down.
    """
    solver = solver or Solver()
    return train(Problem(clouds, weights, None, solver, resolve(solver.device)), solver, on_step)


def transport_to(
    clouds: Sequence[ArrayLike | Sampler],
    target: ArrayLike | Sampler,
    solver: Solver | None = None,
    on_step: OnStep | None = None,
) -> Barycenter:
    """Fit the optimal map from each cloud onto `target`, which takes the barycenter's place.

    The clouds don't affect each other. Each stops on its own, and has its own verdict.

    Raises:
        DivergenceError: If training broke down for every cloud.
    """
    solver = solver or Solver()
    return train(Problem(clouds, None, target, solver, resolve(solver.device)), solver, on_step)


def new_trainer(problem: Problem, solver: Solver) -> Trainer:
    if isinstance(solver.method, PaperMethod):
        return PaperTrainer(problem, solver.method)
    return DefaultTrainer(problem, solver.method, will_train=solver.steps > 0)


def run_steps(trainer: Trainer, steps: range, total: int, on_step: OnStep | None) -> None:
    """The pace falls toward the run's end, which averages out the noise of the batches."""
    for step in steps:
        pace = min(1, 1.25 * (steps.stop - step) / len(steps) + LAST_STEPS / total)
        trainer.step(step, step / total, pace)
        if on_step:
            on_step((step + 1) / total)


def unfinished(fits: Sequence[CloudFit], problem: Problem, solver: Solver) -> list[int]:
    clouds = [cloud for cloud, fit in enumerate(fits) if not fit.mismatch < solver.tolerance**2]
    # A barycenter moves for as long as any of its clouds does.
    return clouds if problem.target or not clouds else list(range(problem.count))


@torch.no_grad()
def train(problem: Problem, solver: Solver, on_step: OnStep | None) -> Barycenter:
    trainer = new_trainer(problem, solver)
    taken = int(FIRST_RUN * solver.steps) if solver.tolerance else solver.steps
    run_steps(trainer, range(taken), solver.steps, on_step)
    fits, congruence = judge(problem, trainer.pair, taken)

    if taken < solver.steps and (clouds := unfinished(fits, problem, solver)):
        part = trainer.only(clouds) if len(clouds) < problem.count else trainer
        run_steps(part, range(taken, solver.steps), solver.steps, on_step)
        verdicts, congruence = judge(part.problem, part.pair, solver.steps)
        for cloud, verdict in zip(clouds, verdicts, strict=True):
            fits[cloud] = verdict
    elif on_step:
        on_step(1.0)

    diverged = [cloud for cloud, fit in enumerate(fits) if fit.diverged]
    # A barycenter rests on all of its clouds, but a target on none.
    if diverged and (not problem.target or len(diverged) == problem.count):
        raise DivergenceError(clouds=diverged)
    return Barycenter(tuple(fits), congruence, problem)

"""The training loop that both methods share, and the solver's entry points."""

import math
from collections.abc import Callable, Sequence

import torch
from numpy.typing import ArrayLike

from palette_bary.errors import DivergenceError
from palette_bary.transport.default_method import DefaultTrainer
from palette_bary.transport.devices import resolve
from palette_bary.transport.paper_method import PaperTrainer
from palette_bary.transport.problem import Problem
from palette_bary.transport.result import (
    CONVERGED,
    PROBE,
    Barycenter,
    Trainer,
    mean_square,
    measure,
    mismatch_gaps,
)
from palette_bary.transport.sampling import Sampler
from palette_bary.transport.settings import PaperMethod, Solver

OnStep = Callable[[float], None]
"""Told after each step what share of the training is done."""

# With a tolerance, the fit is measured once, this far in. It is the only wait for the device.
CHECKPOINT = 0.2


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
    """Fit the optimal map from each cloud onto `target`, which takes the barycenter's place."""
    solver = solver or Solver()
    return train(Problem(clouds, None, target, solver, resolve(solver.device)), solver, on_step)


def new_trainer(problem: Problem, solver: Solver) -> Trainer:
    if isinstance(solver.method, PaperMethod):
        return PaperTrainer(problem, solver.method)
    return DefaultTrainer(problem, solver.method, will_train=solver.steps > 0)


@torch.no_grad()
def train(problem: Problem, solver: Solver, on_step: OnStep | None) -> Barycenter:
    trainer = new_trainer(problem, solver)
    step, steps = 0, solver.steps
    while step < steps:
        trainer.step(step, step / steps)
        step += 1
        at_checkpoint = solver.tolerance and step == int(CHECKPOINT * solver.steps)
        if at_checkpoint and measure(problem, trainer).mismatch < solver.tolerance**2:
            steps = 2 * step
        if on_step:
            on_step(step / steps)

    errors = measure(problem, trainer)
    variance = float(problem.center_covariance.trace()) * problem.unit**2
    # Sliding the clouds onto one mean is the least that a fit should achieve.
    slid = mean_square(problem, mismatch_gaps(problem, problem.source.even(PROBE)))
    if not all(map(math.isfinite, errors)) or errors.mismatch > 2 * slid + 0.1 * variance:
        raise DivergenceError("the fit diverged; try another seed")
    converged = max(errors.mismatch, errors.cycle, errors.congruence) < CONVERGED * variance
    return Barycenter(*errors, converged, steps, str(problem.device), problem, trainer)

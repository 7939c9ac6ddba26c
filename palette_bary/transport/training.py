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
from palette_bary.transport.verdict import PROBE, CloudFit, judge, mismatches

OnStep = Callable[[float], None]
"""Told after each step what share of the training is done."""

# With a tolerance, the fit is measured once, this far in. It is the only wait for the device.
CHECKPOINT = 0.2


class Trainer(Protocol):
    """What each method provides."""

    problem: Problem

    @property
    def pair(self) -> Pair: ...
    def step(self, step: int, progress: float) -> None: ...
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


def run_steps(trainer: Trainer, steps: range, total: int, on_step: OnStep) -> None:
    for step in steps:
        trainer.step(step, step / total)
        on_step((step + 1) / total)


def clouds_by_budget(trainer: Trainer, solver: Solver, taken: int) -> dict[int, list[int]]:
    """How many steps each cloud gets in all. One that is close already only has to wind down."""
    problem = trainer.problem
    if not taken:
        return {solver.steps: list(range(problem.count))}
    pushed = trainer.pair.forward(problem.source.even(PROBE))
    close = [mismatch < solver.tolerance**2 for mismatch in mismatches(problem, pushed)]
    if not problem.target:  # The barycenter moves for as long as any of its clouds does.
        close = [all(close)] * problem.count
    groups: dict[int, list[int]] = {}
    for cloud, is_close in enumerate(close):
        groups.setdefault(2 * taken if is_close else solver.steps, []).append(cloud)
    return groups


@torch.no_grad()
def train(problem: Problem, solver: Solver, on_step: OnStep | None) -> Barycenter:
    furthest = 0.0

    def tell(share: float) -> None:
        nonlocal furthest
        furthest = max(furthest, share)
        if on_step:
            on_step(furthest)

    trainer = new_trainer(problem, solver)
    checkpoint = int(CHECKPOINT * solver.steps) if solver.tolerance else 0
    run_steps(trainer, range(checkpoint), solver.steps, tell)

    fits: dict[int, CloudFit] = {}
    congruence = 0.0
    groups = clouds_by_budget(trainer, solver, checkpoint)
    for steps, clouds in sorted(groups.items(), reverse=True):
        part = trainer.only(clouds) if len(groups) > 1 else trainer
        run_steps(part, range(checkpoint, steps), steps, tell)
        verdicts, congruence = judge(part.problem, part.pair, steps)
        fits.update(zip(clouds, verdicts, strict=True))

    in_order = tuple(fits[cloud] for cloud in range(problem.count))
    diverged = [cloud for cloud, fit in enumerate(in_order) if fit.diverged]
    # A barycenter rests on all of its clouds, but a target on none.
    if diverged and (not problem.target or len(diverged) == problem.count):
        raise DivergenceError(clouds=diverged)
    return Barycenter(in_order, congruence, problem)

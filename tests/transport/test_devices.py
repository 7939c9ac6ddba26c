from unittest import mock

import numpy as np
import pytest
import torch

from palette_bary import Anchor, PaperMethod, SharpMethod, Solver
from palette_bary.transport import devices
from palette_bary.transport.methods.default import trainer as default_trainer
from palette_bary.transport.methods.ridge import secant
from palette_bary.transport.problem import Problem
from palette_bary.transport.training import new_trainer


@pytest.mark.parametrize("matching", [False, True])
@pytest.mark.parametrize(
    ("dimension", "solver"),
    [
        (3, Solver(anchor=Anchor())),
        (12, Solver(anchor=Anchor())),
        (3, Solver(PaperMethod(pretraining_steps=1))),
        (2, Solver(SharpMethod())),
    ],
)
def test_a_training_step_stays_on_its_device(dimension, solver, matching):
    """The meta device holds no data, so mixing in a CPU tensor or reading a value back fails."""
    clouds = np.random.default_rng(0).normal(size=(3, 500, dimension))
    problem = Problem(
        clouds[:2], None, clouds[2] if matching else None, solver, torch.device("meta")
    )
    with torch.no_grad():
        # Setting up may wait for the device.
        with mock.patch.object(default_trainer, "mismatches", return_value=[1.0, 1.0]):
            trainer = new_trainer(problem, solver)
        # So may the ridge network's search, to see which points have settled.
        with mock.patch.object(
            secant, "settle", lambda onward, x, last, *_: onward(x, last, 1)[:2]
        ):
            for step in range(4):
                trainer.step(step, step / 4, 1)
        assert trainer.pair.backward(problem.source.even(64)).is_meta


@pytest.mark.parametrize(("free", "count"), [(0, 1), (8 << 30, 42), (80 << 30, 256)])
def test_batches_fit_in_half_of_a_cards_free_memory(free, count):
    with mock.patch("torch.cuda.mem_get_info", return_value=(free, 80 << 30)):
        assert devices.clouds_at_once(torch.device("cuda"), workers=1) == count

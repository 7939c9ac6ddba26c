import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

from palette_bary import Anchor, PaperMethod, SharpMethod, Solver, barycenter, transport_to
from palette_bary.transport import devices
from palette_bary.transport.methods.default.regression import regress
from palette_bary.transport.pairs import Pairs
from palette_bary.transport.settings import DefaultMethod
from tests.pretend_gpu import CARD, pretend_gpu

TRAINERS = {
    "default": (3, Solver(steps=8, batch=128, anchor=Anchor())),
    "ridge": (12, Solver(steps=4, batch=128, anchor=Anchor())),
    "paper": (3, Solver(PaperMethod(pretraining_steps=40, rate=1e-2), steps=2, batch=128)),
    "sharp": (2, Solver(SharpMethod(units=64), steps=8, batch=128)),
}


def fitted(trainer, device, matching, on_step=None):
    dimension, solver = TRAINERS[trainer]
    clouds = np.random.default_rng(0).normal(size=(3, 500, dimension)) * [[[1]], [[1.5]], [[1.2]]]
    solver = replace(solver, device=device)
    if matching:
        result = transport_to(clouds[:2], clouds[2], solver, on_step)
    else:
        result = barycenter(clouds[:2], None, solver, on_step)
    return np.vstack([result.to_barycenter(0, clouds[0]), result.sample(64)])


@pytest.mark.parametrize("is_default", [False, True], ids=["", "as torch's default device"])
@pytest.mark.parametrize("matching", [False, True])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_each_trainer_gives_the_cpus_answer_on_a_card(trainer, matching, is_default):
    expected = fitted(trainer, "cpu", matching)
    with pretend_gpu() as card, torch.device(CARD) if is_default else nullcontext():
        np.testing.assert_allclose(fitted(trainer, "cuda", matching), expected, atol=0.02)
    assert card.launches > 100


def test_a_fit_on_the_cpu_ignores_torchs_default_device():
    with pretend_gpu(), torch.device(CARD):
        found = fitted("default", "cpu", matching=False)
    np.testing.assert_array_equal(found, fitted("default", "cpu", matching=False))


@pytest.mark.parametrize("matching", [False, True])
@pytest.mark.parametrize("trainer", ["default", "sharp"])
def test_a_step_never_waits_for_the_host(trainer, matching):
    waits = []
    with pretend_gpu() as card:
        fitted(trainer, "cuda", matching, lambda _: waits.append(card.waits.total()))
    # The last call comes after the verdict, which does wait.
    assert len(set(waits[:-1])) == 1 and waits[-1] > waits[0]


def test_a_step_on_pairs_never_waits_for_the_host():
    points = np.random.default_rng(0).random((256, 3), np.float32)
    pairs, waits = Pairs(points, points**2, np.ones(256, np.float32)), []
    for steps in (2, 6):
        with pretend_gpu() as card, torch.device(CARD):
            regress([pairs], Solver(DefaultMethod(groups=4), steps, device="cuda"))
        waits.append(card.waits)
    assert waits[0] == waits[1]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda tensor: tensor + torch.ones(3),
        lambda tensor: torch.cat([tensor, torch.ones(3)]),
        lambda tensor: torch.ones(3)[tensor.long()],
        lambda tensor: tensor.numpy(),
        lambda tensor: ThreadPoolExecutor(1).submit(tensor.sum).result(),
    ],
)
def test_the_pretend_card_refuses_a_mistake(mistake):
    with pretend_gpu(), pytest.raises((RuntimeError, TypeError)):
        mistake(torch.ones(3, device=CARD))


@pytest.mark.parametrize(
    "reading",
    [float, bool, torch.nonzero, torch.Tensor.tolist, lambda t: t[t > 0], lambda t: t[[0]]],
)
def test_the_pretend_card_notes_a_wait(reading):
    with pretend_gpu() as card:
        tensor = torch.ones(1, device=CARD) * 2
        assert not card.waits
        reading(tensor)
        assert card.waits


def test_threads_make_their_first_linear_algebra_call_in_turn(monkeypatch):
    inside, overlaps, factorize = threading.Lock(), [], torch.linalg.cholesky_ex

    def lazily_loaded(matrix):
        overlaps.append(inside.locked())
        with inside:
            time.sleep(0.05)
            return factorize(matrix)

    monkeypatch.setattr(torch.linalg, "cholesky_ex", lazily_loaded)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(devices.first_use, ["cpu"] * 3))
    assert overlaps == [False] * 3

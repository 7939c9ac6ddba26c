import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import torch

from palette_bary import PaletteBaryError, average, match
from palette_bary.fitting.devices import Device, choose_device
from palette_bary.transport import devices, training
from palette_bary.transport.methods.default import regression
from tests.helpers import photo, save


@pytest.fixture
def card(monkeypatch):
    """A stand-in for a GPU that holds `card.room` clouds, and does its work on the CPU."""
    state = mock.Mock(room=0, resolved=0, fits=[])
    train = training.train

    def choose(name, workers):
        state.resolved += 1
        return Device("cuda:0", at_once=8, may_use_cpu=name == "auto")

    def train_on_card(problem, solver, on_step):
        if solver.device != "cpu" and problem.count > state.room:
            raise torch.OutOfMemoryError("CUDA out of memory")
        state.fits.append((solver.device, problem.count))
        return train(problem, solver, on_step)

    monkeypatch.setattr("palette_bary.pipeline.workers.pool.choose_device", choose)
    monkeypatch.setattr(training, "resolve", lambda name: torch.device("cpu"))
    monkeypatch.setattr(training, "train", train_on_card)
    monkeypatch.setattr(regression, "resolve", lambda name: torch.device("cpu"))
    return state


@pytest.mark.parametrize(
    ("room", "fits", "words"),
    [(2, [("cuda:0", 1), ("cuda:0", 2)], "smaller batches"), (0, [("cpu", 1)] * 3, "the CPU")],
)
def test_a_full_card_does_not_stop_a_match(trio, card, room, fits, words):
    card.room = room
    report = match(trio, save(photo("rocket"), "to.png"), effort="fast", jobs=1, natural=False)
    assert card.fits == fits and card.resolved == 1 and report.device == "cuda:0"
    assert all(file.status == "written" and words in file.warnings[0] for file in report.files)


def test_a_joint_fit_goes_to_the_cpu_only_under_auto(trio, card):
    with pytest.raises(PaletteBaryError, match="cuda:0 ran out of memory"):
        average(trio, effort="fast", device="cuda")
    assert "the CPU" in average(trio, effort="fast").files[0].warnings[0]


def test_a_card_that_does_not_work_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "first_use", mock.Mock(side_effect=RuntimeError("no kernel")))
    device = choose_device("auto", workers=1)
    assert device.name == "cpu" and "no kernel" in device.notes[0]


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

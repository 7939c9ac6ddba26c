"""The image jobs on the pretend GPU, and on a real one if it is there."""

import pickle
from unittest import mock

import numpy as np
import pytest
import torch

import palette_bary as pb
from palette_bary.fitting import devices as choosing
from palette_bary.fitting import settings
from palette_bary.transport import training
from tests.helpers import photo, save
from tests.pretend_gpu import pretend_gpu

NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
PHOTOS = [photo(name) for name in ("astronaut", "chelsea", "coffee")]
# More than are fitted jointly.
TILES = [(PHOTOS[0][n : n + 64, :64] * (0.7 + n / 50)).astype(np.uint8) for n in range(14)]


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    """The pretend card is slow, and a few steps take every path."""
    rough = settings.light_budget(groups=4, steps=8, batch=128, levels=3, refit_steps=4)
    monkeypatch.setitem(settings.EFFORTS, "fast", settings.Effort(*[rough] * 5, voters=10))


@pytest.fixture(params=["pretend", pytest.param("real", marks=NO_GPU)])
def gpu(request):
    """It gives a function that counts what has been done on the card."""
    if request.param == "real":
        yield lambda: torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    else:
        with pretend_gpu() as card:
            yield lambda: card.launches


@pytest.fixture
def batches(monkeypatch):
    """The device and the number of clouds of each training that comes to its end."""
    seen, train = [], training.train

    def noted(problem, *rest):
        result = train(problem, *rest)
        seen.append(("cpu" if problem.device.type == "cpu" else "gpu", problem.count))
        return result

    monkeypatch.setattr(training, "train", noted)
    return seen


def largest_gap(firsts, seconds):
    gaps = [np.subtract(*both, dtype=float) for both in zip(firsts, seconds, strict=True)]
    return max(np.sqrt(np.square(gap).sum(-1).mean()) for gap in gaps)


@pytest.mark.parametrize("natural", [True, False])
@pytest.mark.parametrize(
    ("job", "arguments"),
    [
        (pb.average_arrays, [PHOTOS]),
        (pb.average_arrays, [TILES]),
        (pb.match_arrays, [PHOTOS[:2], PHOTOS[2:]]),
    ],
    ids=["average", "large average", "match"],
)
def test_a_job_gives_what_the_cpu_does(gpu, batches, job, arguments, natural):
    before = gpu()
    on_gpu = job(*arguments, device="cuda", natural=natural, effort="fast")
    assert gpu() > before + 1000 and all(device == "gpu" for device, _ in batches)
    assert largest_gap(on_gpu, job(*arguments, device="cpu", natural=natural, effort="fast")) < 3


@pytest.mark.parametrize("processes", [False, True])
def test_one_batch_holds_the_images_of_all_workers(gpu, batches, monkeypatch, processes):
    monkeypatch.setattr("palette_bary.pipeline.workers.pool.processes_pay", lambda *_: processes)
    paths = [save(tile, f"in/{number}.png") for number, tile in enumerate(TILES)]
    report = pb.match(paths, save(PHOTOS[2], "to.png"), device="cuda", effort="fast", jobs=2)
    assert batches == [("gpu", len(TILES))] and report.device != "cpu"
    assert all(file.status == "written" for file in report.files)


def test_a_correction_outlives_the_card():
    with pretend_gpu():
        correction = pb.fit(PHOTOS, device="cuda", effort="fast")[0]
    assert largest_gap([pickle.loads(pickle.dumps(correction)).apply(PHOTOS[0])], PHOTOS[:1]) > 5


def test_a_cloud_takes_about_what_batches_allow_for():
    with pretend_gpu() as card, mock.patch.object(training, "runs_of", lambda _: [range(3)]):
        pb.fit(PHOTOS, to=[photo("rocket")], device="cuda", effort="best", natural=False)
    assert 0.4 < card.peak / len(PHOTOS) / choosing.BYTES_PER_CLOUD < 1


@pytest.mark.parametrize(("free", "count"), [(0, 1), (3 << 30, 128), (80 << 30, 512)])
def test_batches_fit_in_half_of_the_free_memory(free, count):
    with pretend_gpu(), mock.patch("torch.cuda.mem_get_info", return_value=(free, 80 << 30)):
        assert choosing.choose_device("cuda").at_once == count


@pytest.mark.parametrize(
    ("share", "trainings", "words"),
    [(0.8, [("gpu", 1), ("gpu", 2)], "smaller batches"), (0.1, [("cpu", 1)] * 3, "the CPU")],
)
def test_a_full_card_does_not_stop_a_match(trio, batches, share, trainings, words):
    options = {"to": save(photo("rocket"), "to.png"), "effort": "fast", "natural": False}
    with pretend_gpu() as card:
        pb.match(trio, output="roomy", **options)
        card.size = share * card.peak
        batches.clear()
        report = pb.match(trio, **options)
    assert batches == trainings
    assert all(file.status == "written" and words in file.warnings[0] for file in report.files)


def test_a_joint_fit_goes_to_the_cpu_only_under_auto(trio):
    with pretend_gpu(size=10_000):
        with pytest.raises(pb.PaletteBaryError, match="ran out of memory"):
            pb.average(trio, effort="fast", device="cuda")
        assert "the CPU" in pb.average(trio, effort="fast").files[0].warnings[0]


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("The NVIDIA driver on your system is too old (found version 12040).", "update the driver"),
        ("CUDA error: no kernel image is available for execution on the device", "GPU's model"),
        ("CUDA error: device is busy\nFor debugging, consider", "device is busy; the CPU"),
    ],
)
def test_a_card_that_is_ruled_out_is_named_with_the_cause(failure, cause):
    with (
        mock.patch("torch.cuda.device_count", return_value=1),
        mock.patch("palette_bary.transport.devices.first_use", side_effect=RuntimeError(failure)),
    ):
        device = choosing.choose_device("auto")
        with pytest.raises(pb.UsageError, match=cause.partition(";")[0]):
            choosing.choose_device("cuda")
    assert device.name == "cpu" and cause in device.notes[0]

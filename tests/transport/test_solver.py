from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks import problems, shapes
from palette_bary import (
    DefaultMethod,
    DivergenceError,
    PaperMethod,
    SharpMethod,
    Solver,
    UsageError,
    barycenter,
    transport_to,
)
from palette_bary.transport.methods import inversion_loop
from palette_bary.transport.methods.default.trainer import DefaultTrainer
from palette_bary.transport.methods.ridge.trainer import RidgeTrainer
from tests.helpers import slow

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]
QUICK = Solver(steps=100, device="cpu")


def unexplained(problem, solver):
    result = barycenter(problem.samplers, problems.WEIGHTS, solver)
    return problems.unexplained_variance(
        problem, [partial(result.to_barycenter, n) for n in range(4)], 0, 4096
    )[0]


def two_clouds(dimension=2):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(20_000, dimension)), rng.uniform(2, 6, (30_000, dimension))]


@pytest.mark.parametrize("device", DEVICES)
def test_training_finds_a_nonlinear_barycenter_that_the_gaussian_start_misses(device):
    problem = problems.nonlinear(3, 0)
    start = unexplained(problem, Solver(steps=0, device=device))
    assert start > 2
    assert unexplained(problem, Solver(steps=250, device=device)) < start / 10


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("problem", "gain"),
    [(problems.nonlinear(12, 0), 10), (problems.grouped(problems.cones, 2, 12, 0), 3)],
)
def test_so_it_does_in_many_dimensions(problem, gain, device):
    start = unexplained(problem, Solver(steps=0, device=device))
    assert unexplained(problem, Solver(steps=250, device=device)) < start / gain


def test_in_many_dimensions_heavy_tails_become_light():
    rng = np.random.default_rng(0)
    light = rng.normal(size=(40_000, 12))
    heavy = rng.normal(size=(40_000, 12)) * rng.lognormal(0, 0.4, (40_000, 1))
    lengths = np.linalg.norm(transport_to([heavy], light, QUICK).to_barycenter(0, heavy), axis=1)
    shares = [0.05, 0.5, 0.95]
    expected = np.quantile(np.linalg.norm(light, axis=1), shares)
    np.testing.assert_allclose(np.quantile(lengths, shares), expected, rtol=0.03)


@pytest.mark.parametrize("device", DEVICES)
def test_the_sharp_method_makes_shapes_with_gaps_coincide(device):
    clouds = shapes.clouds(50_000, seed=0)
    result = barycenter(clouds, solver=Solver(SharpMethod(), device=device))
    pushed = [result.to_barycenter(index, cloud) for index, cloud in enumerate(clouds)]
    assert result.converged and shapes.share_apart(pushed) < 0.08
    assert result.cost == pytest.approx(0.168, rel=0.03)  # That of POT's barycenter.


def test_the_sharp_method_splits_a_cloud_between_two_clusters():
    rng = np.random.default_rng(0)
    line = rng.uniform(0, 1, (20_000, 1))
    clusters = rng.normal(0, 0.05, (20_000, 1)) + 4 * (np.arange(20_000)[:, None] >= 5000)
    result = transport_to([line], clusters, Solver(SharpMethod(units=256)))
    moved = result.to_barycenter(0, [[0.125], [0.23], [0.27], [0.625]])
    np.testing.assert_allclose(moved[:, 0], [0, 0.07, 3.9, 4], atol=0.03)


@pytest.mark.parametrize(
    ("dimension", "solver", "limit"),
    [
        (4, Solver(steps=0), 0.005),
        (2, Solver(DefaultMethod(start="identity"), steps=200), 0.06),
        (16, Solver(DefaultMethod(start="identity"), steps=200), 0.04),
        pytest.param(2, Solver(PaperMethod(pretraining_steps=600), 400, 256), 1, marks=slow),
    ],
)
def test_location_scatter(dimension, solver, limit):
    problem = problems.location_scatter(problems.gaussian, dimension, 0)
    assert problems.unexplained_variance(problem, [lambda points: points] * 4, 0)[0] > 4
    assert unexplained(problem, solver) < limit


def test_in_one_dimension_the_barycenter_averages_the_quantiles():
    rng = np.random.default_rng(0)
    first, second = (
        np.sort(rng.normal(size=(30_000, 1)), 0),
        np.sort(rng.uniform(0, 3, (30_000, 1)), 0),
    )
    answer = 0.25 * first + 0.75 * second
    result = barycenter([first, second], [1, 3], QUICK)
    assert result.converged
    assert np.abs(result.to_barycenter(0, first) - answer).mean() < 0.01
    assert np.abs(result.from_barycenter(1, answer) - second).mean() < 0.01
    assert np.abs(np.sort(result.sample(30_000), 0) - answer).mean() < 0.01
    cost = 0.25 * np.square(first - answer).mean() + 0.75 * np.square(second - answer).mean()
    assert result.cost == pytest.approx(cost, rel=0.01)
    assert max(result.cycle_error, result.congruence_error, result.mismatch) < 1e-3


@pytest.mark.parametrize("solver", [QUICK, Solver(SharpMethod(), steps=150)])
def test_a_cloud_of_weight_zero_follows_the_others(solver):
    blob, square = two_clouds()
    for result in (
        barycenter([blob, square], [0, 1], solver),
        transport_to([blob], square, solver),
    ):
        quantiles = np.quantile(result.to_barycenter(0, blob), [0.1, 0.5, 0.9], axis=0)
        np.testing.assert_allclose(quantiles.T, [[2.4, 4, 5.6]] * 2, atol=0.06)


@slow
def test_the_papers_method_trains_a_cloud_that_has_no_vote():
    blob, square = two_clouds()
    solver = Solver(PaperMethod(pretraining_steps=400), steps=400, batch=256)
    result = barycenter([blob * [1, 0.6]] * 2 + [square], [0, 1e-12, 1], solver)
    for cloud in (0, 1):
        moved = result.to_barycenter(cloud, blob * [1, 0.6])
        quantiles = np.quantile(moved, [0.1, 0.5, 0.9], axis=0)
        np.testing.assert_allclose(quantiles.T, [[2.4, 4, 5.6]] * 2, atol=0.2)


def test_a_cloud_with_no_vote_counts_in_the_verdict():
    blob, square = two_clouds()
    result = barycenter([blob / 4, square], [0, 1], Solver(DefaultMethod(max_slope=2), steps=20))
    assert [cloud.converged for cloud in result.clouds] == [False, True]
    assert not result.converged


@pytest.mark.parametrize("dimension", [2, 12])
def test_the_slope_is_bounded_and_an_unreachable_target_is_reported(dimension):
    blob = two_clouds(dimension)[0]
    result = transport_to([blob / 10], blob, Solver(DefaultMethod(max_slope=3), steps=60))
    moved = result.to_barycenter(0, blob / 10)
    slopes = np.linalg.norm(np.diff(moved, axis=0), axis=1) / np.linalg.norm(
        np.diff(blob / 10, axis=0), axis=1
    )
    assert 2.5 < slopes.max() < 3.01
    assert not result.converged


def test_a_fit_is_seeded_and_leaves_global_state_alone():
    def state():
        return (
            torch.get_rng_state().tolist(),
            torch.get_num_threads(),
            torch.is_grad_enabled(),
            np.random.get_state()[1].tolist(),
        )

    before, clouds = state(), two_clouds()
    first, again, other = (
        barycenter(clouds, solver=Solver(steps=10, seed=seed, device="cpu")).sample(50)
        for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()
    assert state() == before


@pytest.mark.parametrize(("dimension", "threads"), [(2, 1), (128, 3)])
def test_only_wide_fits_share_their_operations_among_threads(dimension, threads, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    cloud, seen = np.random.default_rng(0).normal(size=(9000, dimension)), set()
    torch.set_num_threads(3)
    solver = Solver(DefaultMethod(ridges=1), steps=1, batch=32)
    result = barycenter([cloud], None, solver, lambda _: seen.add(torch.get_num_threads()))
    side_by_side = result.to_barycenter(0, cloud)
    assert seen == {threads} and torch.get_num_threads() == 3
    torch.set_num_threads(1)
    assert (result.to_barycenter(0, cloud) == side_by_side).all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_tensors_give_tensors_of_their_own_kind(dtype, device):
    tensors = [
        torch.tensor(cloud, dtype=dtype, device=device, requires_grad=True)
        for cloud in two_clouds()
    ]
    arrays = [tensor.detach().float().cpu().numpy() for tensor in tensors]
    solver = Solver(steps=5, device=device)
    ours = barycenter(tensors, torch.tensor([1.0, 3.0], device=device), solver)
    plain = barycenter(arrays, [1, 3], solver)
    for tensor, array in (
        (ours.to_barycenter(0, tensors[0]), plain.to_barycenter(0, arrays[0])),
        (plain.from_barycenter(1, tensors[1]), ours.from_barycenter(1, arrays[1])),
        (ours.sample(100), plain.sample(100)),
    ):
        assert isinstance(array, np.ndarray) and not tensor.requires_grad
        torch.testing.assert_close(tensor, torch.tensor(array, dtype=dtype, device=device))


@contextmanager
def doubles_by_default():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize(
    "mode", [torch.inference_mode, partial(torch.autocast, "cpu"), doubles_by_default]
)
@pytest.mark.parametrize(
    ("dimension", "method"),
    [
        (2, DefaultMethod()),
        (12, DefaultMethod()),
        (2, SharpMethod(units=64)),
        (2, PaperMethod(pretraining_steps=60)),
    ],
)
def test_the_callers_torch_modes_change_nothing(dimension, method, mode):
    def moved():
        blob, square = (torch.tensor(cloud[:2000]) for cloud in two_clouds(dimension))
        return barycenter([blob, square], solver=Solver(method, 3, 64)).to_barycenter(0, blob)

    with mode():
        within = moved()
    torch.testing.assert_close(within, moved(), atol=0.01, rtol=0)


def test_a_sampler_and_a_target_may_be_tensors():
    def sampler(count, rng):
        return torch.from_numpy(rng.normal(size=(count, 2))).requires_grad_()

    result = transport_to([sampler], torch.tensor(two_clouds()[1]), Solver(steps=0))
    moved = result.to_barycenter(0, torch.zeros(1, 2, dtype=torch.int64))
    torch.testing.assert_close(moved, torch.full((1, 2), 4.0), atol=0.05, rtol=0)
    assert result.sample(5).dtype == torch.float64


@pytest.mark.parametrize("dimension", [2, 12])
def test_points_that_do_not_settle_are_an_error(dimension, monkeypatch):
    blob, square = two_clouds(dimension)
    result = barycenter([blob**3, square], solver=Solver(steps=30))
    far = 1000 * blob[:500]
    back = result.from_barycenter(0, result.to_barycenter(0, far))
    np.testing.assert_allclose(back, far, atol=10)
    monkeypatch.setattr(inversion_loop, "MOST_STEPS", 2)
    with pytest.raises(DivergenceError, match="no place was found"):
        result.to_barycenter(0, far)


def test_an_easy_problem_stops_early():
    blob, square = two_clouds()
    solver = Solver(steps=150, tolerance=0.02)
    assert barycenter([blob, blob + 1], solver=solver).steps < 75
    assert barycenter([blob**3, square], solver=solver).steps == 150


def test_divergence_is_an_error():
    with pytest.raises(DivergenceError):
        barycenter(two_clouds(), solver=Solver(DefaultMethod(rate=1e4), steps=20))


@pytest.mark.parametrize(
    ("clouds", "cause"),
    [
        ([], "at least one"),
        ([np.ones(5)], "shape"),
        ([np.ones((5, 2)), np.ones((5, 3))], "one dimension"),
        ([[[np.nan]]], "NaN"),
    ],
)
def test_bad_clouds_are_refused(clouds, cause):
    with pytest.raises(UsageError, match=cause):
        barycenter(clouds)


@pytest.mark.parametrize(
    ("dimension", "solver"),
    [
        (2, Solver(steps=100, tolerance=0.03)),
        (12, Solver(steps=100, tolerance=0.2)),
        (2, Solver(PaperMethod(pretraining_steps=400), steps=50, batch=256, tolerance=0.5)),
    ],
)
def test_each_cloud_stops_on_its_own(dimension, solver):
    blob, square = two_clouds(dimension)
    easy, hard = square + 5, blob**3
    together = transport_to([easy, hard], square, solver)
    assert [cloud.steps for cloud in together.clouds] == [int(0.45 * solver.steps), solver.steps]
    assert np.abs(together.to_barycenter(0, easy) - square).mean() < 0.2


def test_a_cloud_gets_the_same_map_alone_as_in_company():
    blob, square = two_clouds()
    solver = Solver(steps=100, tolerance=0.03)
    together = transport_to([square + 5, blob], square, solver).to_barycenter(1, blob)
    assert (
        np.abs(together - transport_to([blob], square, solver).to_barycenter(0, blob)).mean() < 0.01
    )


def test_one_cloud_that_falls_short_is_not_averaged_away():
    blob = two_clouds()[0]
    result = transport_to([blob] * 30 + [blob / 4], blob, Solver(DefaultMethod(3, 2), steps=10))
    assert [cloud.converged for cloud in result.clouds] == [True] * 30 + [False]
    assert result.mismatch < 0.01 * blob.var(0).sum() and not result.converged


@pytest.mark.parametrize(
    ("dimension", "kind", "part"), [(2, DefaultTrainer, "parameters"), (12, RidgeTrainer, "shift")]
)
def test_one_cloud_that_breaks_down_fails_alone(dimension, kind, part, monkeypatch):
    step = kind.step

    def spoiled(trainer, *arguments):
        getattr(trainer.pair.phi, part)[0] = torch.nan
        step(trainer, *arguments)

    blob, square = two_clouds(dimension)
    expected = transport_to([blob], square, QUICK).to_barycenter(0, blob)
    monkeypatch.setattr(kind, "step", spoiled)
    result = transport_to([blob, blob], square, QUICK)
    assert [cloud.diverged for cloud in result.clouds] == [True, False]
    assert np.abs(result.to_barycenter(1, blob) - expected).mean() < 0.02
    with pytest.raises(DivergenceError):
        result.to_barycenter(0, blob)

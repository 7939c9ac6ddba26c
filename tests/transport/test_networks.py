from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from palette_bary import Anchor, PaperMethod, SharpMethod, Solver
from palette_bary.transport import conjugate, default_method, devices, secant
from palette_bary.transport.dense_icnn import DensePotentials
from palette_bary.transport.icnn import Potentials
from palette_bary.transport.problem import Problem
from palette_bary.transport.ridges import RidgePotentials
from palette_bary.transport.sampling import Batch
from palette_bary.transport.training import new_trainer

FLOOR = 0.25


def noise(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def random_potentials(seed, dimension):
    matrix = noise(seed, 2, dimension, dimension) / 3
    potentials = Potentials(matrix + matrix.mT, FLOOR, groups=3, units=4)
    potentials.parameters = noise(seed + 1, *potentials.parameters.shape)
    potentials.refresh()
    return potentials


def plain_value(potentials, parameters, points):
    """The formula in the class's docstring, with nothing written out."""
    potentials.parameters = parameters
    weights, log_heights, mix, shift = potentials.parts()
    inputs = torch.cat([points, torch.ones_like(points[:, :1])], 1)
    pooled = (weights @ inputs).unflatten(1, (3, 4)).logsumexp(2)
    quadratic = ((potentials.root @ mix).mT @ points).square().sum(1) + FLOOR * points.square().sum(
        1
    )
    return (
        quadratic / 2
        + (shift[..., None] * points).sum(1)
        + (log_heights.exp()[..., None] * pooled).sum(1)
    )


@settings(max_examples=30)
@given(st.integers(0, 1000), st.integers(1, 6))
def test_potentials_are_strongly_convex_for_any_parameters(seed, dimension):
    potentials = random_potentials(seed, dimension)
    first, second = 2 * noise(seed + 2, 2, 2, dimension, 200)
    at_first, at_second, at_middle = (
        potentials.value(potentials.units_at(own)) for own in (first, second, (first + second) / 2)
    )
    gap = (at_first + at_second) / 2 - at_middle
    assert (gap >= FLOOR / 8 * (first - second).square().sum(1) - 1e-3).all()


def test_the_papers_network_is_convex_after_clamping():
    network = DensePotentials(2, 3, np.random.default_rng(0), torch.device("cpu"))
    first, second = noise(0, 2, 2, 3, 500)

    def least_gap():
        middle = network.value((first + second) / 2)
        return ((network.value(first) + network.value(second)) / 2 - middle).min()

    with torch.no_grad():
        for seed, mix in enumerate(network.mixes):
            mix.copy_(noise(seed, *mix.shape) / 8)
        assert least_gap() < -0.01
        network.convexify()
        assert least_gap() > -1e-4


@pytest.mark.parametrize("dimension", [1, 3, 5])
def test_written_out_derivatives_equal_autograds(dimension):
    potentials, twin = random_potentials(0, dimension), random_potentials(0, dimension)
    points, masses = noise(5, 2, dimension, 7), noise(6, 2, 7).abs()
    parameters, inputs = twin.parameters.requires_grad_(), points.clone().requires_grad_()
    value = plain_value(twin, parameters, inputs)
    (gradient,) = torch.autograd.grad(value.sum(), inputs, create_graph=True)

    def derivative(output, by):
        return torch.autograd.grad(output.sum(), by, retain_graph=True)[0]

    hessian = torch.stack([derivative(row, inputs) for row in gradient.unbind(1)], 1)
    jacobian = torch.stack(
        [
            torch.stack([derivative(entry, parameters) for entry in row.T], 1)
            for row in gradient.unbind(1)
        ],
        2,
    )
    curvature = (
        masses[..., None, None] * jacobian.mT @ hessian.permute(0, 3, 1, 2).inverse() @ jacobian
    ).sum(1)
    batch = Batch(points, masses)
    ours = (
        potentials.value(potentials.units_at(points)),
        *potentials.expansion(potentials.units_at(points)),
        potentials.gradient(points),
        potentials.parameter_gradient(batch),
        potentials.curvature(batch),
    )
    theirs = (value, gradient, hessian, gradient, derivative(value * masses, parameters), curvature)
    torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-3)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 5))
def test_newtons_method_inverts_the_gradient(seed, dimension):
    potentials, answer = random_potentials(seed, dimension), noise(seed + 3, 2, dimension, 100)
    found = conjugate.solve(potentials, potentials.gradient(answer), torch.zeros_like(answer))
    torch.testing.assert_close(found, answer, atol=0.02, rtol=0)


@pytest.mark.parametrize("distance", [100, 1e4, 1e7])
def test_newtons_method_reaches_far_points(distance):
    potentials, answer = random_potentials(0, 3), distance * noise(3, 2, 3, 500)
    found = conjugate.solve(potentials, potentials.gradient(answer), torch.zeros_like(answer))
    torch.testing.assert_close(found, answer, atol=0.01 * distance, rtol=0)


def random_ridges(seed, dimension):
    matrix = noise(seed, 2, dimension, dimension).double() / dimension**0.5
    floor = FLOOR * torch.eye(dimension).double()
    phi = RidgePotentials(floor, matrix + matrix.mT + 1, noise(seed + 1, 3 * dimension, dimension))
    for number, profiles in enumerate((phi.ridges, phi.shell)):
        profiles.bends = noise(seed + 2 + number, *profiles.bends.shape)
    phi.refresh()
    return phi


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 12))
def test_a_ridge_network_is_strongly_convex_for_any_parameters(seed, dimension):
    phi, points = random_ridges(seed, dimension), 2 * noise(seed + 4, 2, dimension, 300)
    gradient = phi.gradient(points.requires_grad_())
    rows = [
        torch.autograd.grad(row.sum(), points, retain_graph=True)[0] for row in gradient.unbind(1)
    ]
    hessians = torch.stack(rows, 1).permute(0, 3, 1, 2)
    assert hessians.std(1).max() > 1e-4  # The units have not just been flattened.
    torch.testing.assert_close(hessians, hessians.mT, atol=1e-3, rtol=0)
    assert torch.linalg.eigvalsh(hessians).min() > FLOOR - 1e-3


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([1, 1e4]))
def test_the_secant_method_inverts_a_ridge_networks_gradient(seed, distance):
    phi, answer = random_ridges(seed, 12), distance * noise(seed + 4, 2, 12, 100)
    found, is_unsettled = secant.solve(phi, phi.gradient(answer), 1e-4)
    assert not is_unsettled.any()
    torch.testing.assert_close(found, answer, atol=0.005 * distance, rtol=0)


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
        with mock.patch.object(default_method, "mismatches", return_value=[1.0, 1.0]):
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

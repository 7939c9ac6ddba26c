import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from palette_bary.transport.methods.default import conjugate
from palette_bary.transport.methods.default.network import Potentials
from palette_bary.transport.sampling import Batch
from tests.transport.methods.helpers import FLOOR, noise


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
        potentials.value(potentials.units_at(points))
        for points in (first, second, (first + second) / 2)
    )
    gap = (at_first + at_second) / 2 - at_middle
    assert (gap >= FLOOR / 8 * (first - second).square().sum(1) - 1e-3).all()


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

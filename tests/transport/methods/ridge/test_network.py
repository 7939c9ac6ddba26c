import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from palette_bary.transport.methods.ridge import secant
from palette_bary.transport.methods.ridge.network import RidgePotentials
from tests.transport.methods.helpers import FLOOR, noise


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

import numpy as np

from palette_bary import DefaultMethod, Solver
from palette_bary.transport.methods.default.regression import regress
from palette_bary.transport.pairs import Pairs

SOLVER = Solver(DefaultMethod(max_slope=3, groups=8), steps=50, device="cpu")
POINTS, OTHERS = np.random.default_rng(0).uniform(0, 1, (2, 512, 3)).astype(np.float32)
EVEN = np.ones(len(POINTS), np.float32)


def gradient(points):
    """Of a convex function that is not quadratic."""
    return points + 0.08 * np.sin(5 * points) + 0.1 * np.tanh(points.sum(1, keepdims=True) - 1.5)


def test_a_convex_functions_gradient_is_learned_with_its_inverse():
    ((maps, converged),) = regress([Pairs(POINTS, gradient(POINTS), EVEN)], SOLVER)
    assert converged and np.abs(maps.forward(OTHERS) - gradient(OTHERS)).mean() < 0.002
    assert np.abs(maps.backward(maps.forward(OTHERS)) - OTHERS).max() < 0.002


def test_masses_settle_a_conflict():
    points, shifts = np.vstack([POINTS] * 2), np.repeat(np.float32([0.1, -0.1]), len(POINTS))
    ((maps, _),) = regress([Pairs(points, points + shifts[:, None], np.r_[9 * EVEN, EVEN])], SOLVER)
    assert abs(np.mean(maps.forward(OTHERS) - OTHERS) - 0.08) < 0.005


def test_the_slope_limit_wins_over_the_pairs():
    ((maps, converged),) = regress([Pairs(POINTS, 6 * POINTS, EVEN)], SOLVER)
    slopes = (
        np.linalg.norm(maps.forward(OTHERS + 0.01) - maps.forward(OTHERS), axis=1) / 3**0.5 / 0.01
    )
    assert not converged and slopes.min() > 2.5 and slopes.max() < 3.05


def test_a_hopeless_problem_leaves_the_others_as_they_are_alone():
    good = Pairs(POINTS, gradient(POINTS), EVEN)
    wild = Pairs(POINTS, -POINTS, np.where(np.arange(512) % 2, EVEN, 1e6))
    (alone,), (_, beside) = regress([good], SOLVER), regress([wild, good], SOLVER)
    np.testing.assert_allclose(beside.maps.forward(OTHERS), alone.maps.forward(OTHERS), atol=1e-3)

"""Barycenter problems whose answer is known. A solver gets only `samplers` and WEIGHTS."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.stats import special_ortho_group

WEIGHTS = np.array([0.1, 0.2, 0.3, 0.4])
Base = Callable[[int, int, np.random.Generator], np.ndarray]


class Problem(NamedTuple):
    pairs: list[Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]]
    """Per input: fresh points, and where the optimal map sends them."""
    covariance: np.ndarray
    """The barycenter's. Its mean is 0."""

    @property
    def samplers(self) -> list[Callable[[int, np.random.Generator], np.ndarray]]:
        return [
            lambda count, rng, pair=pair: pair(count, rng, answer=False)[0] for pair in self.pairs
        ]


def gaussian(count: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal((count, dimension), np.float32)


def cube(count: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    return (2 * rng.random((count, dimension), np.float32) - 1) * 3**0.5


def raw_roll(count: int, rng: np.random.Generator) -> np.ndarray:
    turn = np.pi * rng.uniform(1.5, 4.5, (count, 1))
    return turn * np.hstack([np.cos(turn), np.sin(turn)]) + rng.normal(0, 0.8, (count, 2))


def power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values.clip(1e-12) ** exponent @ vectors.T


_roll = raw_roll(1 << 20, np.random.default_rng(0))
ROLL_MEAN, ROLL_WHITENER = _roll.mean(0), power(np.cov(_roll.T), -0.5)


def swiss_roll(count: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    return (raw_roll(count, rng) - ROLL_MEAN) @ ROLL_WHITENER


def location_scatter(base: Base, dimension: int, seed: int) -> Problem:
    """The paper's benchmark. The linear answer is exact only for the Gaussian base."""
    rng, deviations = np.random.default_rng([seed, dimension]), np.geomspace(0.5, 2, dimension)
    turns = [special_ortho_group.rvs(dimension, random_state=rng) for _ in WEIGHTS]
    roots = [turn * deviations @ turn.T for turn in turns]
    center = np.eye(dimension)
    for _ in range(60):
        half = power(center, 0.5)
        center = sum(
            weight * power(half @ root @ root @ half, 0.5)
            for weight, root in zip(WEIGHTS, roots, strict=True)
        )

    def pair(
        root: np.ndarray,
        linear: np.ndarray,
        count: int,
        rng: np.random.Generator,
        answer: bool = True,
    ) -> tuple:
        points = base(count, dimension, rng) @ root
        return points, points @ linear if answer else None

    maps = [
        np.linalg.inv(root) @ power(root @ center @ root, 0.5) @ np.linalg.inv(root)
        for root in roots
    ]
    return Problem(
        [
            partial(pair, root.astype(np.float32), linear)
            for root, linear in zip(roots, maps, strict=True)
        ],
        center,
    )


def nonlinear(dimension: int, seed: int) -> Problem:
    """X_n = grad f_n(Y) for a Gaussian Y, where the f_n are convex and average to |y|^2 / 2.

    Y is then the exact barycenter. Each f_n adds waves along D rotated axes, with weighted means of
    0, and with slopes of at most 0.95 so that it stays convex. A second rotation's worth of gentler
    waves keeps the problem from splitting into one-dimensional ones.
    """
    rng = np.random.default_rng([seed, dimension])
    axes = np.vstack([special_ortho_group.rvs(dimension, random_state=rng) for _ in range(2)])
    frequencies = rng.uniform(1.2, 2.0, len(axes))
    waves = np.exp(2j * np.pi * rng.random((len(WEIGHTS), len(axes))))
    waves -= WEIGHTS @ waves
    waves *= np.repeat([0.75, 0.2], dimension) / np.abs(waves).max(0)

    def pair(wave: np.ndarray, count: int, rng: np.random.Generator, answer: bool = True) -> tuple:
        center = gaussian(count, dimension, rng)
        phases = center @ axes.T * frequencies + np.angle(wave)
        return center + np.sin(phases) * (np.abs(wave) / frequencies) @ axes, center

    return Problem([partial(pair, wave) for wave in waves], np.eye(dimension))


def pooled(groups: np.ndarray) -> np.ndarray:
    """The gradient of logsumexp over each group's coordinates and their negatives."""
    rising, falling = np.exp(groups), np.exp(-groups)
    return (rising - falling) / (rising + falling).sum(-1, keepdims=True)


def cones(groups: np.ndarray) -> np.ndarray:
    """The gradient of each group's length, rounded off at the tip."""
    return groups / np.sqrt(1 + np.square(groups).sum(-1, keepdims=True))


def grouped(gradient: Callable, size: int, dimension: int, seed: int) -> Problem:
    """Like `nonlinear`, but no f_n is a sum of functions of one direction each.

    Each input has a convex g_n with a Hessian of at most I, which acts on `size` axes of its own
    rotation at a time. Then f_n = |y|^2 / 2 + g_n - (the weighted mean of the g) is convex.
    """
    rng, sharpness = np.random.default_rng([seed, dimension]), 2.0
    turns = np.stack([special_ortho_group.rvs(dimension, random_state=rng) for _ in WEIGHTS])
    offsets = rng.normal(0, 0.5, (len(WEIGHTS), 1, dimension))

    def pair(index: int, count: int, rng: np.random.Generator, answer: bool = True) -> tuple:
        center = gaussian(count, dimension, rng)
        turned = sharpness * (center @ turns.mT + offsets)
        groups = turned.reshape(len(WEIGHTS), count, -1, min(size, dimension))
        moves = gradient(groups).reshape(turned.shape) @ turns / sharpness
        return center + moves[index] - np.tensordot(WEIGHTS, moves, 1), center

    return Problem([partial(pair, index) for index in range(len(WEIGHTS))], np.eye(dimension))


def unexplained_variance(
    problem: Problem, maps: list[Callable], seed: int, count: int = 1 << 16
) -> tuple[float, float]:
    """L2-UVP and BW2-UVP in percent, on fresh samples."""
    rng, half, errors = np.random.default_rng([seed, 1, 1]), power(problem.covariance, 0.5), []
    for pair, transport in zip(problem.pairs, maps, strict=True):
        points, answer = pair(count, rng)
        pushed = transport(points).astype(float)
        covariance = np.cov(pushed.T)
        bures = np.trace(covariance + problem.covariance - 2 * power(half @ covariance @ half, 0.5))
        errors.append(
            (np.square(pushed - answer).sum(1).mean(), np.square(pushed.mean(0)).sum() + bures)
        )
    return tuple(100 * WEIGHTS @ errors / np.trace(problem.covariance))

"""Closed forms for Gaussians, which give the networks their start."""

import torch
from torch import Tensor


def identity(dimension: int) -> Tensor:
    """On the host, as all setting up is, whatever the caller has made torch's default device."""
    return torch.eye(dimension, device="cpu")


def power(matrix: Tensor, exponent: float, low: float = 1e-12) -> Tensor:
    """A power of symmetric matrices (..., D, D), with eigenvalues raised to at least `low`."""
    values, vectors = torch.linalg.eigh(matrix)
    return (vectors * values.clamp_min(low).pow(exponent)[..., None, :]) @ vectors.mT


def barycenter_covariance(covariances: Tensor, weights: Tensor) -> Tensor:
    """The fixed point of Alvarez-Esteban et al. 2016, for covariances (N, D, D)."""
    weights = weights[:, None, None]
    covariance = (weights * covariances).sum(0)
    for _ in range(50):  # At most: it ends once a step is all but the identity.
        step = (weights * linear_map(covariance, covariances)).sum(0)
        covariance = step @ covariance @ step
        if (step - identity(len(step))).abs().max() < 1e-5:
            break
    return covariance


def linear_map(source: Tensor, target: Tensor) -> Tensor:
    """The optimal map between centered Gaussians: S^-1/2 (S^1/2 T S^1/2)^1/2 S^-1/2."""
    root, inverse_root = power(source, 0.5), power(source, -0.5)
    return inverse_root @ power(root @ target @ root, 0.5, low=1e-24) @ inverse_root

import torch

FLOOR = 0.25


def noise(seed, *shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))

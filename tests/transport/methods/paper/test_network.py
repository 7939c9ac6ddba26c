import numpy as np
import torch

from palette_bary.transport.methods.paper.network import DensePotentials
from tests.transport.methods.helpers import noise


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

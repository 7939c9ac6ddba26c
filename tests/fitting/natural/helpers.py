import numpy as np


def things(amounts, seed=0, count=8192):
    """Tight clusters of colors, one for each thing. The seed says which things they are."""
    middles = np.random.default_rng(seed).uniform(0.2, 0.75, (len(amounts), 3))
    rng = np.random.default_rng(list(amounts))
    chosen = rng.choice(len(amounts), count, p=np.divide(amounts, sum(amounts)))
    return (middles[chosen] + rng.normal(0, 0.008, (count, 3))).astype(np.float32)


def spread_colors(count=1024):
    return np.random.default_rng(0).uniform(0.2, 0.7, (count, 3)).astype(np.float32)


RISING, FALLING = range(1, 13), range(12, 0, -1)

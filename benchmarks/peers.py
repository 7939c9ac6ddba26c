"""The other ways to do the job, each as a whole command: `peers NAME IN OUT [SUFFIX]`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.scoring import images_in, load

SUPPORT, ITERATIONS = 1024, 20


def color_matcher(method: str, paths: list[Path]) -> Iterator[np.ndarray]:
    """It has no average, so every image is matched to the first."""
    from color_matcher import ColorMatcher

    reference = load(paths[0])
    yield reference
    for path in paths[1:]:
        yield ColorMatcher().transfer(src=load(path), ref=reference, method=method)


def drawn(image: np.ndarray, count: int) -> np.ndarray:
    return np.random.default_rng(0).choice(image.reshape(-1, 3), count).astype(float)


def gaussian_maps(
    clouds: list[np.ndarray], weights: np.ndarray | None = None
) -> list[Callable[[np.ndarray], np.ndarray]]:
    import ot

    means = np.array([cloud.mean(0) for cloud in clouds], float)
    covariances = np.array([np.cov(cloud.T) for cloud in clouds])
    center = ot.gaussian.bures_wasserstein_barycenter(means, covariances, weights)
    pairs = (
        ot.gaussian.bures_wasserstein_mapping(mean, center[0], covariance, center[1])
        for mean, covariance in zip(means, covariances, strict=True)
    )
    return [lambda points, a=a, b=b: points @ a + b for a, b in pairs]


def free_support_maps(
    clouds: list[np.ndarray], weights: np.ndarray | None = None
) -> list[Callable[[np.ndarray], np.ndarray]]:
    """A discrete barycenter. A new point moves as its nearest sample does."""
    import ot
    from scipy.spatial import KDTree

    even = ot.unif(len(clouds[0]))
    center = ot.lp.free_support_barycenter(
        clouds, [even] * len(clouds), clouds[0].copy(), weights=weights, numItermax=ITERATIONS
    )

    def nearest_move(cloud: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        moves = len(cloud) * ot.emd(even, even, ot.dist(cloud, center)) @ center - cloud
        return lambda points: points + moves[KDTree(cloud).query(points, workers=-1)[1]]

    return [nearest_move(cloud) for cloud in clouds]


def through(fit: Callable, count: int, paths: list[Path]) -> Iterator[np.ndarray]:
    images = [load(path) for path in paths]
    for image, color_map in zip(
        images, fit([drawn(image, count) for image in images]), strict=True
    ):
        yield color_map(image.reshape(-1, 3)).reshape(image.shape)


PEERS = {
    "mkl": partial(color_matcher, "mkl"),
    "hm-mkl-hm": partial(color_matcher, "hm-mkl-hm"),
    "pot-gaussian": partial(through, gaussian_maps, 1 << 15),
    "pot-free-support": partial(through, free_support_maps, SUPPORT),
}


def main(name: str, source: str, target: str, suffix: str = "") -> None:
    """The name "pillow" only decodes and encodes, on one thread."""
    paths = images_in(Path(source))
    Path(target).mkdir(parents=True, exist_ok=True)
    if name == "pillow":
        images = map(Image.open, paths)
    else:
        images = (
            Image.fromarray(np.rint(result.real).clip(0, 255).astype(np.uint8))
            for result in PEERS[name](paths)
        )
    for path, image in zip(paths, images, strict=True):
        image.save(Path(target, path.stem + (suffix or path.suffix)), quality=95, compress_level=1)


if __name__ == "__main__":
    main(*sys.argv[1:])

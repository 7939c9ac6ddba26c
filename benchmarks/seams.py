"""`harmonize` beside OpenCV's exposure compensators, on a panorama's frames.

OpenCV's stitcher lays the frames out on a sphere, and every method is scored in those overlaps.
"""

import argparse
import time
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measuring import print_row
from benchmarks.scoring import images_in, load
from palette_bary import harmonize_arrays

FEEDS, SPOT = 3, 16
COMPENSATORS = {
    "OpenCV ChannelsCompensator": lambda: cv2.detail.ChannelsCompensator(FEEDS),
    "OpenCV BlocksChannelsCompensator": lambda: cv2.detail.BlocksChannelsCompensator(32, 32, FEEDS),
}


def cameras_for(images: list[np.ndarray]) -> list[cv2.detail.CameraParams]:
    finder = cv2.SIFT.create(3000)
    features = [cv2.detail.computeImageFeatures2(finder, image) for image in images]
    # The last number keeps the pairs that match so well that OpenCV would take them for copies.
    matches = cv2.detail.BestOf2NearestMatcher(False, 0.4, 6, 6, np.inf).apply2(features)
    _, cameras = cv2.detail.HomographyBasedEstimator().apply(features, matches, None)
    for camera in cameras:
        camera.R = camera.R.astype(np.float32)
    found, cameras = cv2.detail.BundleAdjusterRay().apply(features, matches, cameras)
    if not found:
        raise SystemExit("OpenCV can't stitch these images")
    return cameras


def warped(images: list[np.ndarray], cameras: list[cv2.detail.CameraParams]) -> tuple[list, list]:
    """Each image's corner on the sphere, and its pixels there."""
    warper = cv2.PyRotationWarper("spherical", float(np.median([own.focal for own in cameras])))
    results = [
        warper.warp(image, own.K().astype(np.float32), own.R, cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)
        for image, own in zip(images, cameras, strict=True)
    ]
    return [corner for corner, _ in results], [pixels for _, pixels in results]


def seams(corners: list, images: list[np.ndarray], masks: list[np.ndarray]) -> float:
    """The mean distance between overlapping spots, over the images' contrast."""
    spots = []
    for (left, top), image, mask in zip(corners, images, masks, strict=True):
        means = cv2.blur(np.dstack([image, mask]).astype(np.float32), (SPOT, SPOT), borderType=0)
        rows, columns = np.nonzero(means[-top % SPOT :: SPOT, -left % SPOT :: SPOT, 3] > 254.9)
        rows, columns = rows * SPOT + -top % SPOT, columns * SPOT + -left % SPOT
        places = zip((rows + top).tolist(), (columns + left).tolist(), strict=True)
        spots.append(dict(zip(places, means[rows, columns, :3], strict=True)))
    gaps = [
        np.mean([np.linalg.norm(first[place] - second[place]) for place in shared])
        for first, second in combinations(spots, 2)
        if len(shared := first.keys() & second.keys()) >= 30
    ]
    spreads = [
        image[mask > 0].var(0).sum() ** 0.5 for image, mask in zip(images, masks, strict=True)
    ]
    return float(np.mean(gaps) / np.mean(spreads))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    images = [load(path) for path in images_in(parser.parse_args().folder)]
    start = time.perf_counter()
    cameras = cameras_for(images)
    corners, inputs = warped(images, cameras)
    _, masks = warped([np.full(image.shape[:2], 255, np.uint8) for image in images], cameras)
    aligning, before = time.perf_counter() - start, seams(corners, inputs, masks)
    print_row("method", "seconds", "seams left, percent", is_header=True)

    def show(name: str, seconds: float, results: list[np.ndarray]) -> None:
        print_row(name, f"{seconds:.1f}", f"{100 * seams(corners, results, masks) / before:.0f}")

    start = time.perf_counter()
    ours = harmonize_arrays(images)
    show("harmonize", time.perf_counter() - start, warped(ours, cameras)[1])
    for name, make in COMPENSATORS.items():
        start, compensator = time.perf_counter(), make()
        compensator.feed(corners=corners, images=inputs, masks=masks)
        results = [
            compensator.apply(number, corners[number], image.copy(), masks[number])
            for number, image in enumerate(inputs)
        ]
        show(name, aligning + time.perf_counter() - start, results)


if __name__ == "__main__":
    main()

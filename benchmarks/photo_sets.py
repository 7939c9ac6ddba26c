"""Makes a set of any size from scikit-image photos outside the sets that quality was tuned on."""

import argparse
from pathlib import Path

import numpy as np
import skimage.data
import tifffile
from PIL import Image


def sources() -> list[np.ndarray]:
    left, right, _ = skimage.data.stereo_motorcycle()
    return [
        left,
        skimage.data.immunohistochemistry(),
        right,
        skimage.data.retina()[300:1100, 300:1100],
    ]


def make_set(folder: Path, count: int, width: int, suffix: str, kind: str = "unlike") -> Path:
    """Each image gets its own exposure, white balance and noise. TIFFs are 16-bit."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, size = np.random.default_rng(0), (width, width * 3 // 4)
    pan = width // 2 if kind == "pan" else 0
    scenes = [
        np.asarray(Image.fromarray(photo).resize((width + pan, size[1])), np.float32) / 255
        for photo in sources()[: None if kind == "unlike" else 1]
    ]
    for number in range(count):
        gain, gamma = np.exp(rng.normal(0, 0.07, (2, 3))).astype(np.float32)
        left = pan * number // count
        pixels = gain * scenes[number % len(scenes)][:, left : left + width] ** gamma
        pixels = (pixels + rng.standard_normal((*pixels.shape[:2], 1), np.float32) / 80).clip(0, 1)
        path = folder / f"image{number}.{suffix}"
        if suffix == "tif":
            tifffile.imwrite(path, np.rint(pixels * 65535).astype(np.uint16))
        else:
            Image.fromarray(np.rint(pixels * 255).astype(np.uint8)).save(
                path, quality=92, compress_level=1
            )
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument(
        "--width", type=int, default=4000, help="4000 makes 12 MP, and 1632 makes 2"
    )
    parser.add_argument("--suffix", choices=["jpg", "png", "tif"], default="jpg")
    parser.add_argument("--kind", choices=["unlike", "scene", "pan"], default="unlike")
    make_set(**vars(parser.parse_args()))

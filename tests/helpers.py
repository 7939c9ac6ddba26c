import os
import shutil
import sys
from functools import cache
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import skimage.data
from PIL import Image
from typer.testing import CliRunner

import palette_bary
from palette_bary.cli.commands import app
from palette_bary.color.lut import grid
from palette_bary.files.images import chunks
from palette_bary.files.luts import cube
from palette_bary.files.resume_log import LOG_NAME
from palette_bary.fitting.devices import Device
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.planning import plan_in_memory
from palette_bary.pipeline.sample.palettes import sample_groups
from palette_bary.pipeline.workers.pool import fit_settings_from

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "palette_bary"]
FAST = {"effort": "fast", "device": "cpu"}
FAST_EXACT = {**FAST, "natural": False}
RELEASED = os.environ.get("PALETTE_BARY_RELEASED")

slow = pytest.mark.skipif(not os.environ.get("PALETTE_BARY_SLOW"), reason="it is slow")
posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals, modes or limits")
released = pytest.mark.skipif(not RELEASED, reason="PALETTE_BARY_RELEASED names no folder")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@cache
def photo(name="coffee", shrink=3):
    return np.asarray(Image.fromarray(getattr(skimage.data, name)()).reduce(shrink))


def save(pixels, path, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def save_png(pixels, path, *extra):
    """At any depth, with extra (kind, data) chunks."""
    header, *body = chunks.parse(imagecodecs.png_encode(np.ascontiguousarray(pixels)))
    Path(path).write_bytes(chunks.packed([header, *extra, *body]))
    return Path(path)


def load(path, mode=None):
    with Image.open(path) as image:
        return np.asarray(image.convert(mode) if mode else image)


def rms(first, second):
    """In levels, Euclidean over the channels."""
    return float(np.sqrt(np.square(np.asarray(first, float) - second).sum(-1).mean()))


def to_bytes(values):
    return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)


def graded_set(count, shrink=3):
    """A photo, and copies whose exact barycenter it is: monotone curves that average to none."""
    truth = 0.15 + 0.7 * photo("coffee", shrink) / 255
    rng = np.random.default_rng(count)
    bends, casts = rng.uniform(-0.4, 0.4, (2, count, 3))
    bends, casts = bends - bends.mean(0), casts - casts.mean(0)
    copies = [
        truth + bend * np.sin(9 * truth) / 9 + cast / 8
        for bend, cast in zip(bends, casts, strict=True)
    ]
    return to_bytes(truth), [to_bytes(copy) for copy in copies]


def save_all(images, folder="in"):
    return [save(image, f"{folder}/{number}.png") for number, image in enumerate(images)]


def swap_colors(path, **options):
    """Run a file through a LUT with a known result: red and blue trade places."""
    Path("swap.cube").write_bytes(cube.write(grid(5)[..., ::-1], "swap"))
    return palette_bary.apply("swap.cube", [path], overwrite=True, **options).files[0]


def palette_of(pixels):
    defaults = settings_from({}, Settings)
    return next(sample_groups(plan_in_memory([pixels], defaults).groups, defaults)).palette


def fit_settings(**options):
    return fit_settings_from(settings_from(options, Settings), Device())


def cli(*words, **options):
    result = CliRunner().invoke(
        app, [str(word) for word in words], catch_exceptions=False, **options
    )
    return result


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != LOG_NAME
    }

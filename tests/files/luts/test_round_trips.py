import subprocess
from pathlib import Path

import numpy as np
import pytest

from palette_bary import apply, average
from palette_bary.color.lut import grid
from palette_bary.files.luts import cube
from palette_bary.files.luts.reading import read_lut
from tests.helpers import load, needs, photo, rms, save


@needs("ffmpeg")
@pytest.mark.parametrize(("kind", "limit"), [("cube", 2), ("hald", 3)])
def test_ffmpeg_and_apply_reproduce_our_output(trio, kind, limit):
    file = average(trio, lut=kind, smooth=False).files[0]
    graph = (
        ["-vf", f"lut3d={file.lut}"] if kind == "cube" else ["-i", file.lut, "-lavfi", "haldclut"]
    )
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", file.input, *graph, "-pix_fmt", "rgb24", "theirs.png"],
        check=True,
    )
    for path in ("theirs.png", apply(file.lut, file.input, output="applied").files[0].output):
        gaps = np.abs(load(path).astype(int) - load(file.output))
        assert gaps.mean() < 1 and np.quantile(gaps, 0.999) <= limit


def test_luts_are_steady_over_the_whole_cube():
    paths = [
        save(photo("immunohistochemistry"), "slide.png"),
        save(photo("chelsea") // 2 + 100, "pale.png"),
    ]
    first, second = (
        read_lut(
            average(paths, lut="cube", lut_size=17, no_images=True, seed=seed, overwrite=True)
            .files[1]
            .lut
        ).table.clip(0, 1)
        * 255
        for seed in (0, 1)
    )
    assert first.shape == (17, 17, 17, 3) and not Path("recolored/pale.png").exists()
    assert rms(first, second) < 10 and np.ptp(first[0, 0, 0]) < 10


@pytest.mark.parametrize(
    "text",
    ["LUT_1D_SIZE 2\n1 1 1\n0 0 0\n", cube.write(1 - grid(2), "").decode()],
    ids=["1d", "3d"],
)
@pytest.mark.parametrize("strength", [0, 0.25, 1])
def test_strength(trio, text, strength):
    Path("invert.cube").write_text(text)
    result = load(apply("invert.cube", trio[2], strength=strength).files[0].output)
    assert np.abs(result - (photo() + strength * (255 - 2.0 * photo()))).max() <= 0.51

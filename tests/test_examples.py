"""Runs the guides' commands as written, and holds the results to what the guides show and say."""

import re
import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from examples import make_inputs
from examples.pages import GUIDES, README, examples_in, run
from examples.redraw import PICTURES, frames_of
from tests.fitting.subject.helpers import needs_model
from tests.helpers import ROOT, cli, load, rms

FIGURE, SWATCH = re.compile(r"\b\d+\.\d\b"), re.compile(r"#([0-9a-f]{6})")
REDRAW = "the guide is out of date: python -m examples.redraw"
CHECKS = {}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with the inputs, and what a perfect result would be for those that have one."""
    folder, truths = tmp_path_factory.mktemp("inputs"), {}
    for each in make_inputs.inputs():
        make_inputs.save(each, folder)
        if each.truth is not None:
            truths[each.path] = np.rint(255 * each.truth).astype(np.uint8)
    return folder, truths


def parsed(output):
    """Its words, figures and mean swatch. Near ties can reorder rows, and swap swatches."""
    lines = [line for line in output.replace("\\", "/").splitlines() if "Device: " not in line]
    text = "\n".join(sorted(lines))
    swatches = [list(bytes.fromhex(code)) for code in SWATCH.findall(text)] or [[0, 0, 0]]
    words = FIGURE.sub("0.0", SWATCH.sub("#", text)).split()
    return words, [float(figure) for figure in FIGURE.findall(text)], np.mean(swatches, 0)


def assert_alike(shown, real):
    (words, figures, color), (real_words, real_figures, real_color) = parsed(shown), parsed(real)
    assert words == real_words, REDRAW
    assert figures == pytest.approx(real_figures, rel=0.1, abs=2), REDRAW
    assert color == pytest.approx(real_color, abs=15), REDRAW


def pixels(path):
    return np.squeeze(np.stack(frames_of(Path(path)))).astype(float)


def images_in(folder):
    return [pixels(path) for path in sorted(Path(folder).glob("[!.]*"))]


def errors(truths, source, output):
    """Each input's distance from its truth, and each output's, for the paths that start so."""
    paths = [path for path in truths if path.startswith(source)]
    outputs = [output + path.removeprefix(source) for path in paths]
    return np.array(
        [
            [rms(pixels(file), truths[path]) for file, path in zip(files, paths, strict=True)]
            for files in (paths, outputs)
        ]
    )


def assert_restored(truths, source, output, within):
    before, after = errors(truths, source, output)
    assert after.max() < within < before.min()


def palette_gap(images):
    """The largest distance between two images' quantiles, channel by channel."""
    shares = np.linspace(0.05, 0.95, 19)
    quantiles = [np.quantile(image.reshape(-1, 3), shares, axis=0) for image in images]
    return max(rms(*pair) for pair in combinations(quantiles, 2))


def flicker(frames):
    """What is left of the frames' brightness once a steady fade is taken out."""
    return np.diff([frame.mean() for frame in frames]).std()


def check(function):
    """Lists a guide's check under the guide's name, with `_clips` for its commands on clips."""
    CHECKS[function.__name__.replace("_", "-")] = function
    return function


@check
def shoot(truths):
    assert_restored(truths, "shoot/", "recolored/", within=13)
    truth = truths["shoot/2-dim.jpg"]
    assert rms(pixels("repainted/2-dim.jpg"), truth) > 20, "--exact repaints the close-up"


@check
def feed(truths):
    before, after = images_in("feed"), images_in("posts")
    assert palette_gap(after) < 0.7 * palette_gap(before)
    cheek = after[2][115:130, 160:175].mean((0, 1))
    assert cheek[0] > cheek[1] + 15 > cheek[2] + 25


@check
def tune(truths):
    assert cli("average", "feed", "-o", "plain").exit_code == 0
    for name in ("cat", "dogs"):
        old, plain, tuned = (
            pixels(f"{folder}/{name}.jpg") for folder in ("feed", "plain", "tuned")
        )
        assert rms(tuned, old) < 0.85 * rms(plain, old)


@check
def film_look(truths):
    before, after = errors(truths, "roll/", "graded/")
    assert after.mean() < 0.9 * before.mean()
    still = pixels("still.jpg")
    for old, new in zip(images_in("roll"), images_in("graded"), strict=True):
        assert palette_gap([new, still]) < palette_gap([old, still])


@check
def products(truths):
    assert_restored(truths, "catalog/", "shop/", within=8)
    for name in ("blue", "green", "red", "yellow"):
        bowl = np.s_[170:220, 220:280]
        assert rms(pixels(f"shop/{name}.jpg")[bowl], truths[f"catalog/{name}.jpg"][bowl]) < 10


@check
def one_subject(truths):
    before, after = errors(truths, "places/", "listing/")
    assert after.mean() < 0.4 * before.mean()
    assert np.array_equal(pixels("listing/cat.jpg"), pixels("places/cat.jpg"))


@check
def two_cameras(truths):
    assert_restored(truths, "camera-", "matched/camera-", within=8)


@check
def two_cameras_clips(truths):
    for name in ("a.mp4", "b.mov"):
        assert_restored(truths, name, f"cut/{name}", within=12)
    run("palette-bary apply luts/b.mov.cube b.mov -o through-lut")
    as_first = 255 * make_inputs.first_camera(truths["b.mov"] / 255)
    assert rms(pixels("through-lut/b.mov"), as_first) < 0.3 * rms(pixels("b.mov"), as_first)


def assert_steady(before, after):
    assert flicker(after) < 0.15 * flicker(before)
    assert after[-1].mean() < 0.8 * after[0].mean(), "the dusk is kept"


@check
def time_lapse(truths):
    assert_steady(images_in("frames"), images_in("steady"))


@check
def time_lapse_clips(truths):
    assert_steady(pixels("dusk.mp4"), pixels("steady-clip/dusk.mp4"))


@check
def panorama(truths):
    def seams(frames):
        halves = [np.split(frame, 2, 1) for frame in frames]
        return [rms(halves[at][1], halves[at + 1][0]) for at in range(len(frames) - 1)]

    assert max(seams(images_in("even"))) < 8 < 20 < min(seams(images_in("panorama")))


@check
def data_set(truths):
    assert palette_gap(images_in("normalized")) < 4 < 50 < palette_gap(images_in("tiles"))
    assert load("sheet.png").std() > 20
    before, after = images_in("slides"), images_in("restained")
    tissues = [[image[image.min(-1) < 200] for image in images] for images in (before, after)]
    assert palette_gap(tissues[1]) < 0.15 * palette_gap(tissues[0])
    for old, new in zip(before, after, strict=True):
        assert np.array_equal(old[:10], new[:10]), "the ground is unchanged"


@check
def saved_look(truths):
    assert_restored(truths, "friday/", "later/", within=10)


@check
def drifted_copies(truths):
    assert_restored(truths, "upscaled/", "restored/", within=6)


@check
def copy_an_edit(truths):
    assert_restored(truths, "others/", "edited/", within=12)


@check
def look_over(truths):
    assert_restored(truths, "card/4.jpg", "fixed/4.jpg", within=12)


def parts_of_guides():
    """Commands on clips are a part of their own, to be skipped without the extra."""
    no_video = pytest.mark.skipif(not make_inputs.HAS_VIDEO, reason="needs the extra [video]")
    for page in GUIDES:
        examples = examples_in(page)
        on_stills = [example for example in examples if not example.needs_video]
        marks = [needs_model for example in examples if "--subject" in example.command]
        yield pytest.param(page.stem, on_stills, id=page.stem, marks=marks)
        if on_clips := [example for example in examples if example.needs_video]:
            name = f"{page.stem}-clips"
            yield pytest.param(name, on_clips, id=name, marks=no_video)


@pytest.mark.parametrize(("name", "examples"), list(parts_of_guides()))
def test_a_guide_prints_what_it_shows_and_does_what_it_says(name, examples, made):
    folder, truths = made
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    for example in examples:
        assert_alike(example.output, run(example.command))
    CHECKS[name](truths)


def test_the_readme_shows_a_guides_command_and_output():
    (example,) = examples_in(README)
    assert example in examples_in(ROOT / "docs/guides/shoot.md")


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_a_guide_is_listed_and_all_that_it_shows_is_redrawn(page):
    text = page.read_text("utf-8")
    assert f"(docs/guides/{page.name}" in README.read_text("utf-8")
    assert set() < set(re.findall(r"images/([\w-]+)\.", text)) <= PICTURES.keys()
    assert text.count("$ palette-bary") == len(examples_in(page))


@pytest.mark.parametrize(
    ("old", "new"), [("25.6", "35.6"), ("4 written", "3 written"), ("#1", "#f")]
)
def test_stale_output_is_noticed(old, new):
    shown = "a.jpg  25.6\nPalette: #102030\nFiles: 4 written\nDevice: cpu\n"
    assert_alike(shown, shown.replace("25.6", "25.9").replace("cpu", "cuda:0"))
    with pytest.raises(AssertionError):
        assert_alike(shown, shown.replace(old, new))

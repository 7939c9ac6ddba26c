import numpy as np
import pytest
import skimage.data
import tifffile
from scipy.ndimage import gaussian_filter

from palette_bary import average, match
from tests.helpers import FAST, load, photo, rms, save, save_all, to_bytes

DOWN, ACROSS = np.mgrid[:120, :120] / 120 - 0.5
BACKDROPS = {
    "gray": (0.88 - 0.1 * DOWN - 0.2 * ACROSS**2)[..., None] * np.ones(3),
    "white": np.full((120, 120, 3), 1.2),
    "black": np.full((120, 120, 3), 0.01),
    "brick": skimage.data.brick()[:240:2, :240:2, None] / 255 * [1.4, 1.3, 1.15],
}
PRODUCTS = {
    "colors": [(0.7, 0.15, 0.2), (0.15, 0.3, 0.65), (0.2, 0.55, 0.3), (0.85, 0.7, 0.25)],
    "tones": [(0.1, 0.1, 0.1), (0.4, 0.4, 0.4), (0.75, 0.75, 0.72), (0.1, 0.14, 0.3)],
}
LIGHTS = np.array([[1, 1, 1], [1.04, 1, 0.95], [0.96, 1, 1.05], [1, 1, 1]])


def catalog(backdrop, colors):
    """The shots as they should be and as they were taken, and where each has its product."""
    rng, folds = np.random.default_rng(0), (skimage.data.grass()[:120, :120] / 120) ** 0.5
    truths, shots, places = [], [], []
    for number, color in enumerate(colors):
        inside = np.hypot(DOWN, 1.4 * (ACROSS - 0.03 * (number % 3))) < 0.3 + 0.02 * (number % 2)
        product = gaussian_filter(folds, 1)[..., None] * color
        scene = gaussian_filter(np.where(inside[..., None], product, backdrop), (0.6, 0.6, 0))
        truths.append(to_bytes(scene))
        shots.append(
            to_bytes(scene * LIGHTS[(number + number // 4) % 4] + rng.normal(0, 0.005, scene.shape))
        )
        places.append(inside)
    return truths, shots, places


@pytest.mark.parametrize(
    ("backdrop", "products", "repeats"),
    [
        *((ground, products, 1) for ground in BACKDROPS for products in PRODUCTS),
        ("gray", "tones", 4),
        ("white", "colors", 4),
    ],
)
def test_products_keep_their_colors_and_their_backdrops_agree(backdrop, products, repeats):
    truths, shots, places = catalog(BACKDROPS[backdrop], PRODUCTS[products] * repeats)
    files = average(save_all(shots), jobs=1, **FAST).files
    for file, truth, inside in zip(files, truths, places, strict=True):
        error = load(file.output, "RGB") - truth.astype(float)
        assert np.linalg.norm(error[inside].mean(0)) < 15
        assert np.linalg.norm(error[:10].mean((0, 1))) < 6


@pytest.mark.parametrize(
    "dimmed",
    [
        lambda colors: colors * [0, 0.32, 0.3] + [0, 0.25, 0.28],
        lambda colors: 0.3 * colors + 0.55,
        lambda colors: 0.3 * colors,
    ],
    ids=["under water", "in fog", "in the dark"],
)
def test_a_dim_flat_copy_at_another_size_is_the_same_picture(dimmed):
    def scene(shrink):
        colors = photo("astronaut", shrink) / 255
        return 0.8 * colors.mean(2, keepdims=True) + 0.2 * colors

    shot = save(to_bytes(dimmed(scene(3))), "a.png")
    target = save(to_bytes(scene(2)), "to.png")
    natural, exact = (
        match(shot, target, natural=on, output=str(on)).files[0] for on in (True, False)
    )
    errors = [rms(load(file.output), to_bytes(scene(3))) for file in (natural, exact)]
    assert natural.found == "same picture" and errors[0] < errors[1] + 8  # Its highlights roll off.


def test_unrelated_photos_are_different_things(trio):
    files = match(trio, save(photo("rocket"), "to.png"), no_images=True, **FAST).files
    assert {file.found for file in files} == {"different things"}


def test_a_clip_that_moves_on_is_not_the_picture_of_one_of_its_frames():
    scene = photo("astronaut", 2)
    frames = np.stack([scene[top : top + 90, top : top + 90] for top in range(0, 160, 20)])
    tifffile.imwrite("pan.tif", frames, imagej=True, metadata={"axes": "TYXS"})
    for frame in frames[[0, 4]]:
        file = match("pan.tif", save(frame, "to.png"), no_images=True, **FAST).files[0]
        assert file.found in ("same things", "different things")


def test_one_mask_over_different_things_does_not_make_them_one_picture():
    mask = save(to_bytes(np.hypot(DOWN, ACROSS) < 0.4), "mask.png")
    paths = save_all([photo(name)[:120, :120] for name in ("astronaut", "coffee")])
    assert average(paths, sample_mask=mask, **FAST).files[0].found == "different things"


def test_one_far_white_balance_does_not_stop_a_scene_from_being_evened_out():
    truth = catalog(BACKDROPS["gray"] * 0.85, PRODUCTS["colors"][:1])[0][0]
    shots = [
        to_bytes(truth / 255 * [1 + warmth, 1, 1 - warmth])
        for warmth in (-0.18, 0, 0.04, 0.06, 0.08)
    ]
    files = average(save_all(shots), **FAST).files
    assert max(rms(load(file.output), truth) for file in files) < 3

from pathlib import Path

import numpy as np
import pytest
import skimage.data
from PIL import Image
from scipy.ndimage import zoom

from examples.make_inputs import catalog
from palette_bary import UsageError, harmonize, harmonize_arrays
from palette_bary.pipeline.fit import bursts, linking
from tests.fitting.overlaps.helpers import cells
from tests.helpers import cli, load, photo, rms, save, save_all, to_bytes

SCENE = 0.08 + 0.72 * photo("astronaut", 1) / 255
GAINS = np.array([[1.15, 1.05, 0.9], [0.85, 0.9, 1], [1, 1.05, 1.1]])


def crops(scene=SCENE):
    return [scene[:320, :320], scene[60:380, 150:], scene[180:, 60:400]]


def shots(truths=None):
    return [to_bytes(own * gain) for own, gain in zip(truths or crops(), GAINS, strict=True)]


def worst(results, truths):
    return max(rms(result, 255 * truth) for result, truth in zip(results, truths, strict=True))


def test_shared_spots_end_at_their_average_and_other_colors_follow():
    assert worst(shots(), crops()) > 15 and worst(harmonize_arrays(shots()), crops()) < 1.2


def test_crops_that_agree_are_copied():
    report = harmonize(save_all(map(to_bytes, crops())))
    assert all(file.output.read_bytes() == file.input.read_bytes() for file in report.files)


def test_turns_zooms_and_orientation_tags():
    first, second, third = shots()
    tags = Image.Exif()
    tags[274] = 6
    zoomed = Image.fromarray(second).resize((220, 195), Image.Resampling.BOX).rotate(180)
    paths = [save(first, "a.png"), save(zoomed, "b.png"), save(np.rot90(third), "c.png", exif=tags)]
    report = harmonize(paths)
    assert rms(np.rot90(load(report.files[2].output), -1), 255 * crops()[2]) < 2
    assert report.agreement.after < report.agreement.before / 8


def test_another_viewpoint():
    left, right, _ = (0.1 + 0.7 * np.asarray(own) / 255 for own in skimage.data.stereo_motorcycle())
    (result,) = harmonize_arrays([to_bytes(right * GAINS[0])], [to_bytes(left)])
    (clean,) = harmonize_arrays([to_bytes(right)], [to_bytes(left)])
    assert rms(result, clean) < 2.5 and rms(result, 255 * right) < 8


@pytest.mark.parametrize("is_an_input", [False, True])
def test_a_reference_is_held_still(is_an_input):
    paths = save_all(shots())
    files = harmonize(paths[not is_an_input :], to=paths[0].absolute()).files
    assert rms(load(files[-1].output), 255 * crops()[2] * GAINS[0]) < 1.5
    assert not is_an_input or files[0].output.read_bytes() == paths[0].read_bytes()


def test_weights_and_strength():
    target = [own * (3 * GAINS[0] + GAINS[1]) / 4 for own in crops()]
    assert worst(harmonize_arrays(shots(), weights=[3, 1, 0]), target) < 1.5
    halfway = [own * (1 + gain) / 2 for own, gain in zip(crops(), GAINS, strict=True)]
    assert worst(harmonize_arrays(shots(), strength=0.5), halfway) < 1.2


def test_what_moved_and_what_is_blown_do_not_count():
    first, second = to_bytes(SCENE), to_bytes(SCENE * 0.85)
    second[200:, :170], second[:40] = photo("rocket", 1)[:312, :170], 255
    (result,) = harmonize_arrays([second], [first])
    assert rms(result[40:, 180:], first[40:, 180:]) < 2 and result[:40].min() > 250


def test_masks():
    wrong = SCENE * 0.85
    wrong[:, 200:] = SCENE[:, 200:] * 1.1
    mask = save(np.uint8(255) * (np.indices(SCENE.shape[:2])[1] < 200), "mask.png")
    source, target = save(to_bytes(wrong), "a.png"), save(to_bytes(SCENE), "to.png")
    result = load(harmonize(source, target, sample_mask=mask, apply_mask=mask).files[0].output)
    assert rms(result[:, :200], 255 * SCENE[:, :200]) < 1.5
    assert (result[:, 200:] == to_bytes(wrong)[:, 200:]).all()


def test_lens_falloff_is_corrected_and_a_lut_says_that_it_cannot_be():
    def through_lens(image):
        down, across = (np.linspace(-1, 1, side) for side in image.shape[:2])
        return image * (1.07 - 0.1 * (down[:, None] ** 2 + across**2))[..., None]

    before = shots([through_lens(own) for own in crops()])
    files = harmonize(save_all(before), lut="cube", lut_size=5, preview="sheet.png").files
    first, second = (load(file.output) for file in files[:2])
    assert rms(first[60:, 150:], second[:260, :170]) < 2.5
    assert "LUT can't hold" in files[0].warnings[0] and Path("sheet.png").exists()


def test_maps_rise_and_keep_the_slope_limit():
    flat = to_bytes(0.4 + SCENE / 5)
    flat[:2, :256] = np.arange(256)[:, None]
    (result,) = harmonize_arrays([flat], [to_bytes(SCENE)], max_slope=2, smooth=False)
    steps = np.diff(result[0, :256].astype(int), axis=0)
    assert steps.min() >= -1 and steps.max() <= 3 and 1.7 < result[2:].std() / flat[2:].std() < 2.1


def test_scenes_are_kept_apart_and_a_stranger_is_copied():
    other = crops(0.1 + 0.5 * photo("immunohistochemistry", 1) / 255)
    paths = save_all([*shots(), *shots(other), photo("coffee", 1), photo() * 0])
    Path("in/9.png").write_bytes(b"")
    report = harmonize("in")
    assert worst([load(file.output) for file in report.files[:6]], crops() + other) < 1.5
    assert report.files[6].output.read_bytes() == paths[6].read_bytes()
    assert "shares nothing" in report.files[6].warnings[0] and "2 scenes" in report.warnings[0]
    assert "one color" in report.files[7].warnings[0] and len(report.failures) == 1


def test_unrelated_photos_are_not_linked_even_by_a_logo():
    images = [photo(name, 1).copy() for name in ("coffee", "chelsea", "rocket")]
    for image in images:
        image[-60:, -60:] = photo("astronaut", 2)[20:80, 80:140]
    paths = save_all(images)
    result = cli("harmonize", "in")
    assert result.exit_code == 2 and "`average`" in result.stderr
    with pytest.raises(UsageError, match="no image shows the same things as"):
        harmonize(paths[:2], to=paths[2])
    assert not Path("recolored").exists()


def test_a_long_shuffled_chain_neither_drifts_nor_tries_every_pair(monkeypatch):
    names = ("astronaut", "coffee", "immunohistochemistry", "chelsea")
    strip = 0.1 + 0.7 * np.hstack([photo(name, 1)[100:260] for name in names]) / 255
    rng, link, tried = np.random.default_rng(0), linking.link, []
    truths = [strip[:, 48 * step : 48 * step + 200] for step in rng.permutation(40)]
    gains = rng.normal(0, 0.06, (40, 3))
    gains += 1 - gains.mean(0)
    monkeypatch.setattr(linking, "link", lambda *pair: tried.append(pair) or link(*pair))
    before = [to_bytes(own * gain) for own, gain in zip(truths, gains, strict=True)]
    results = harmonize_arrays(before)
    assert (
        np.mean([*map(rms, results, 255 * np.array(truths), strict=True)]) < 2.5
        and len(tried) < 40 * 39 / 4
    )


def test_the_gap_leaves_out_what_was_repainted():
    edited = SCENE.copy()
    edited[200:, :170] = photo("rocket", 1)[:312, :170] / 255
    report = harmonize(save(to_bytes(edited * GAINS[1]), "a.png"), save(to_bytes(SCENE), "to.png"))
    assert report.agreement.after < report.agreement.before / 10
    assert rms(load(report.files[0].output), 255 * edited) < 2


def test_a_sky_with_a_blown_channel_is_met_in_the_others_and_stays_blue():
    scene = 0.7 * SCENE
    scene[:150] = np.linspace([0.5, 0.7, 0.92], [0.62, 0.78, 0.96], 150)[:, None]
    (result,) = harmonize_arrays([to_bytes(1.22 * scene)], [to_bytes(scene)])
    errors = np.abs(result[:140] - 255 * scene[:140]).mean((0, 1))
    assert errors[:2].max() < 3 and errors[2] < 12  # A plain gain would leave blue 31 levels off.


def test_a_full_mix_of_the_channels():
    mixed = SCENE @ [[0.1, 0.5, 0], [1.3, 0.1, 0.3], [-0.4, 0.4, 0.6]] + [0.02, -0.03, 0.05]
    (result,) = harmonize_arrays([to_bytes(SCENE)], [to_bytes(mixed)])
    assert rms(result, to_bytes(mixed)) < 2


def test_a_sky_keeps_its_hue_where_the_building_is_in_another_light():
    blue = np.array([0.45, 0.62, 0.85])
    building = 0.15 + 0.6 * SCENE.mean(2, keepdims=True) * [1, 0.95, 0.88]
    patches = zoom(np.random.default_rng(0).normal(1, 0.1, (16, 16)), 32)[..., None]
    clear, overcast = building.copy(), building * patches * [1.2, 0.98, 0.72]
    clear[:180], overcast[:180] = blue, 0.8
    (result,) = harmonize_arrays([to_bytes(clear)], [to_bytes(overcast)])
    sky = result[:170].mean((0, 1))
    np.testing.assert_allclose(sky / sky.sum(), blue / blue.sum(), atol=0.01)
    np.testing.assert_allclose(result[190:].mean((0, 1)), 255 * overcast[190:].mean((0, 1)), atol=4)


def test_tiles_with_few_features_and_a_narrow_overlap():
    scene, gains = cells(seed=0, count=150, shape=(488, 488)), (0.7, 1.2, 1, 0.85)
    tiles = [scene[top : top + 256, left : left + 256] for top in (0, 232) for left in (0, 232)]
    results = harmonize_arrays([to_bytes(t * g) for t, g in zip(tiles, gains, strict=True)])
    left = [result.std() / tile.std() for result, tile in zip(results, tiles, strict=True)]
    assert np.ptp(left) < 0.03 * np.mean(left)


def test_frames_from_a_tripod_need_few_links(monkeypatch):
    scene, link, tried = 0.08 + 0.72 * photo("astronaut", 2) / 255, bursts.link, []
    monkeypatch.setattr(bursts, "link", lambda *pair: tried.append(pair) or link(*pair))
    gains = np.random.default_rng(0).normal(0, 0.06, (16, 3))
    results = harmonize_arrays([to_bytes(scene * (1 + gain)) for gain in gains - gains.mean(0)])
    assert max(rms(result, 255 * scene) for result in results) < 1.5
    assert 15 <= len(tried) <= 3 * 16


def test_a_shot_that_only_overlaps_a_burst_is_linked_too():
    shots, aside = [SCENE[:256, :256]] * 17, SCENE[100:356, 110:366]
    shots.insert(1, 0.8 * aside)
    results = harmonize_arrays([to_bytes(shot) for shot in shots], weights=[1, 0] + [1] * 16)
    assert rms(results[1], 255 * aside) < 3


def test_a_product_in_several_colors_keeps_them_while_its_backdrop_is_matched():
    made = list(catalog())
    results = harmonize_arrays([to_bytes(each.pixels) for each in made])
    for result, each in zip(results, made, strict=True):
        assert rms(result, 255 * each.truth) < 5

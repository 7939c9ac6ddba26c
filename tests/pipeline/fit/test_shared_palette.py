from unittest import mock

import numpy as np
import pytest

from palette_bary import UsageError, average, average_arrays, match, match_arrays
from palette_bary.fitting import voting
from palette_bary.fitting.settings import EFFORTS
from palette_bary.pipeline.sample import pixels, read_log
from tests.helpers import FAST, FAST_EXACT, graded_set, load, photo, rms, save_all


def test_every_image_of_a_large_set_votes():
    truth, copies = graded_set(20)
    report = average(save_all(copies), device="cpu")
    assert rms([load(file.output) for file in report.files], truth) < 1.6


def small_set(count):
    return [image[::3, ::3] for image in graded_set(count)[1]]


def test_weights_count_in_a_large_set():
    images = [photo("rocket", 10), *small_set(13), photo("chelsea", 10)]
    weights = [0, *[1] * 13, 13]
    results = average_arrays(images, weights=weights, **FAST_EXACT)
    expected = np.average([image.mean((0, 1)) for image in images], 0, weights)
    np.testing.assert_allclose([result.mean((0, 1)) for result in results], [expected] * 15, atol=3)


def test_a_large_set_keeps_its_color_whichever_images_come_first():
    colored = [np.roll(photo(shrink=8), step, 0) // 2 + 3 * step for step in range(16)]
    chromas = []
    for gray_weight in (1.001, 0.999):
        images = [*(image[..., 1] for image in colored[:8]), *colored[8:]]
        results = average_arrays(images, weights=[gray_weight] * 8 + [1] * 8, **FAST_EXACT)
        chromas.append(np.ptp(results[-1], axis=2).mean())
    half = np.ptp(colored[-1], axis=2).mean() / 2
    np.testing.assert_allclose(chromas, half, rtol=0.12)


def test_images_that_are_never_fitted_still_count():
    rng, base = np.random.default_rng(0), photo(shrink=12) - photo().mean((0, 1))
    gains, casts = rng.uniform(0.1, 0.5, 200), rng.uniform(90, 150, (200, 3))
    weights = rng.choice([0.1, 1, 3], 200)
    casts[weights == 1] += 20
    images = [
        np.uint8(np.rint(gain * base + cast)) for gain, cast in zip(gains, casts, strict=True)
    ]
    with mock.patch.object(voting, "vote", wraps=voting.vote) as vote:
        result = average_arrays(images, weights=weights.tolist(), **FAST_EXACT)[0]
    assert sum(len(call.args[0]) for call in vote.call_args_list) < EFFORTS["fast"].voters
    truth = np.average(images, 0, weights)
    np.testing.assert_allclose(result.mean((0, 1)), truth.mean((0, 1)), atol=0.7)
    np.testing.assert_allclose(result.std((0, 1)), truth.std((0, 1)), rtol=0.04)


@pytest.mark.parametrize(("casts", "fewest", "most"), [(2, 40, 45), (60, 200, 301)])
def test_reading_stops_once_the_palette_has_settled(casts, fewest, most, monkeypatch):
    monkeypatch.setattr(read_log, "FEWEST_READ", 40)
    base, rng = photo(shrink=20) // 2, np.random.default_rng(0)
    targets = [base + rng.integers(casts, size=3, dtype=np.uint8) for _ in range(300)]
    with mock.patch.object(pixels, "load", wraps=pixels.load) as load_image:
        (result,) = match_arrays([base], targets, jobs=1, **FAST_EXACT)
    read = {call.args[0] for call in load_image.call_args_list}
    assert fewest <= len(read) <= most
    np.testing.assert_allclose(result.mean((0, 1)), np.mean(targets, (0, 1, 2)), atol=1.5)


def test_a_large_gray_set_stays_gray():
    results = average_arrays([image[..., 0] for image in small_set(14)], **FAST_EXACT)
    assert all(result.ndim == 2 for result in results) and np.std(results, 0).mean() < 1


@pytest.mark.parametrize("count", [4, 15])
def test_bad_files_get_the_same_checks_in_any_size_of_set(count):
    paths = save_all(small_set(count))
    paths[1].write_bytes(paths[1].read_bytes()[:500])
    options = {"jobs": 1, "no_images": True, **FAST}
    assert [file.input for file in average("in", **options).failures] == [paths[1]]
    with pytest.raises(UsageError, match=r"the target in.1\.png: the PNG is truncated"):
        match(paths[0], "in", **options)
    for path in paths[2:]:
        path.write_bytes(paths[1].read_bytes())
    with pytest.raises(UsageError, match=r"at least 2 usable images, but has 1; .*truncated"):
        average("in", **options)

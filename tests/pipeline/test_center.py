import numpy as np
import pytest

from palette_bary import UsageError, average, average_arrays, match
from tests.helpers import FAST, graded_set, load, photo, rms, save_all


def test_every_image_of_a_large_set_votes():
    truth, copies = graded_set(20)
    report = average(save_all(copies), device="cpu")
    assert rms([load(file.output) for file in report.files], truth) < 1.6


def small_set(count):
    return [image[::3, ::3] for image in graded_set(count)[1]]


def test_weights_count_in_a_large_set():
    images = [photo("rocket", 10), *small_set(13), photo("chelsea", 10)]
    weights = [0, *[1] * 13, 13]
    results = average_arrays(images, weights=weights, **FAST)
    expected = np.average([image.mean((0, 1)) for image in images], 0, weights)
    np.testing.assert_allclose([result.mean((0, 1)) for result in results], [expected] * 15, atol=3)


def test_a_large_set_keeps_its_color_whichever_images_come_first():
    colored = [np.roll(photo(shrink=8), step, 0) // 2 + 3 * step for step in range(16)]
    chromas = []
    for gray_weight in (1.001, 0.999):  # The heaviest are fitted first.
        images = [*(image[..., 1] for image in colored[:8]), *colored[8:]]
        results = average_arrays(images, weights=[gray_weight] * 8 + [1] * 8, **FAST)
        chromas.append(np.ptp(results[-1], axis=2).mean())
    half = np.ptp(colored[-1], axis=2).mean() / 2
    np.testing.assert_allclose(chromas, half, rtol=0.12)


def test_a_large_gray_set_stays_gray():
    results = average_arrays([image[..., 0] for image in small_set(14)], **FAST)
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

import numpy as np
import pytest

from palette_bary import harmonize
from tests.clips import frames_in, make_clip, needs_ffmpeg
from tests.helpers import photo, rms, save, to_bytes

pytestmark = needs_ffmpeg

LOSSLESS = "-c:v ffv1 -pix_fmt bgr0"
CUP, ASTRONAUT, CAT = (0.1 + 0.7 * photo(n, 2) / 255 for n in ("coffee", "astronaut", "chelsea"))


def held(frames, reference):
    """Returns the frames as they end, and the warnings."""
    report = harmonize(make_clip("b.mkv", LOSSLESS, to_bytes(frames)), reference, jobs=1)
    return frames_in(report.files[0].output), report.warnings


def worst(results, truths):
    return max(rms(result, 255 * truth) for result, truth in zip(results, truths, strict=True))


def test_a_second_camera_follows_the_first_through_a_fade_at_half_its_rate():
    scene = np.linspace(1, 0.7, 16)[:, None, None, None] * CUP
    slow = f"-vf setpts=2*PTS -r 12.5 {LOSSLESS}"
    first, second = make_clip("a.mkv", slow, to_bytes(scene[::2, :, :200])), scene[:11, :, 100:]
    assert worst(held(second * [0.9, 0.96, 1.08], first)[0], second) < 2


def test_each_shot_of_a_larger_copy_loses_its_own_cast():
    shots = [[scene[:140, 4 * step :][:, :180] for step in range(6)] for scene in (CUP, CAT)]
    original = make_clip("a.mkv", LOSSLESS, to_bytes(np.vstack(shots)))
    truth = np.vstack(shots)[2:].repeat(2, 1).repeat(2, 2)
    casts = np.repeat([[1.15, 1, 0.85], [0.85, 0.95, 1.1]], [4, 6], 0)[:, None, None]
    assert worst(held(truth * casts, original)[0], truth) < 2


@pytest.mark.parametrize("shown", [0, -1])
def test_a_pan_beyond_the_reference_is_held_through_its_own_frames(shown):
    scene = 0.1 + 0.7 * photo("coffee", 1) / 255
    truth = np.stack([scene[100:260, 30 * step :][:, :200] for step in range(13)])
    drift = np.linspace([1, 1, 1], [1.1, 0.92, 0.8], 13)[:, None, None]
    results, warnings = held(truth * drift, save(to_bytes(truth[shown]), "to.png"))
    assert worst(results, truth) < 3 and "followed the frames around" in warnings[0]


def test_a_clip_takes_a_full_mix_of_the_channels():
    mixed = ASTRONAUT @ [[0.1, 0.5, 0], [1.3, 0.1, 0.3], [-0.4, 0.4, 0.6]]
    results, _ = held(np.stack([ASTRONAUT] * 3), save(to_bytes(mixed), "to.png"))
    assert worst(results, [mixed] * 3) < 2


def test_a_shot_that_shares_nothing_is_left_as_it_is():
    frames = np.stack([CAT[:128, :160] * 0.8] * 3 + [ASTRONAUT[:128, :160]] * 12)
    results, warnings = held(frames, save(to_bytes(CAT), "to.png"))
    assert rms(results[0], 255 * CAT[:128, :160]) < 2 and "(12 frames)" in warnings[0]
    assert (results[3:] == to_bytes(frames[3:])).all()

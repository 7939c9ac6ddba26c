import numpy as np
import pytest

from palette_bary.fitting.timing import partners_of, sketch_of
from tests.helpers import photo

SCENES = [photo(name, 2) / np.float32(255) for name in ("coffee", "astronaut", "rocket")]


def sketches(frames):
    return np.stack([sketch_of(np.ascontiguousarray(frame, np.float32)) for frame in frames])


def edit(times):
    """Three pans of 40 frames each."""
    return [SCENES[time // 40][:120, 2 * (time % 40) :][:, :160] for time in times]


@pytest.mark.parametrize(
    ("times", "speed"),
    [
        (np.arange(17, 100), 1),
        (np.arange(10, 120, 2), 2),
        (np.arange(120), 0.8),  # The same frames, with another rate in the header.
        (np.r_[0:30, 47:75, 85:120], 1),  # Each shot is trimmed.
    ],
)
def test_a_copy_is_timed_by_its_pictures(times, speed):
    copy = sketches(frame * [0.9, 0.8, 1] for frame in edit(times))
    assert (partners_of(copy, sketches(edit(range(120))), speed, []) == times).all()


def test_cameras_that_are_framed_differently_are_timed_by_the_light():
    light = 0.7 + 0.15 * np.sin(np.arange(70) / 9) + 0.08 * np.sin(np.arange(70) / 3.7)
    clip = sketches(SCENES[0][:, 120:] * gain for gain in light[:50])
    reference = sketches(SCENES[0][:, :180] * gain for gain in light[12:])
    assert (partners_of(clip, reference, 1, []) == np.arange(50) - 12).all()


def test_where_nothing_tells_the_clips_start_together():
    rng = np.random.default_rng(0)
    clip, reference = (
        sketches(SCENES[0] + rng.normal(0, 0.01, SCENES[0].shape) for _ in range(count))
        for count in (15, 50)
    )
    assert (partners_of(clip, reference, 2, []) == 2 * np.arange(15)).all()

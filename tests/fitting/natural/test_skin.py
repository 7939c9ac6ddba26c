import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from skimage.color import rgb2lab

from palette_bary import match_arrays
from palette_bary.color.lab import Lab, from_lab, to_lab
from palette_bary.fitting.natural.skin import healthy_tint, skin_share
from tests.helpers import FAST, photo, rms, to_bytes

FACE = np.s_[45:75, 95:130]  # In the astronaut at half size.
# The two skin patches of the ColorChecker chart, and a paler and a darker skin.
SKINS = np.array([[115, 82, 68], [194, 150, 130], [232, 195, 175], [70, 45, 35]], np.float32) / 255


def portrait():
    return photo("astronaut", 2)


def tinted(name, gains):
    return to_bytes(photo(name) / 255 * gains)


def face_in(image):
    """Its tone, its chroma, and its hue in degrees."""
    tone, a, b = rgb2lab(image[FACE]).mean((0, 1))
    return tone, np.hypot(a, b), np.degrees(np.arctan2(b, a))


def test_lab_is_scikit_images_and_has_an_inverse_outside_srgb():
    colors = np.random.default_rng(0).uniform(0, 1, (500, 3)).astype(np.float32)
    tone, tint = to_lab(colors)
    np.testing.assert_allclose(np.c_[tone, tint.real, tint.imag], rgb2lab(colors), atol=0.02)
    np.testing.assert_allclose(from_lab(*to_lab(1.4 * colors - 0.2)), 1.4 * colors - 0.2, atol=1e-3)


def test_skin_of_any_tone_is_known_and_sky_leaves_and_paint_are_not():
    others = np.array([[98, 122, 157], [87, 108, 67], [200, 30, 60], [255] * 3, [0] * 3]) / 255
    assert skin_share(to_lab(SKINS)).min() > 0.95
    assert skin_share(to_lab(others.astype(np.float32))).max() < 0.05


@given(st.complex_numbers(max_magnitude=80, width=64))
def test_whatever_is_asked_of_skin_it_stays_healthy(asked):
    old = to_lab(SKINS)
    kept = healthy_tint(old, Lab(old.tone, np.full(len(SKINS), asked, np.complex64)))
    assert (np.abs(np.angle(kept, deg=True) - 50) < 10).all()
    assert (np.abs(kept) > 0.74 * np.abs(old.tint)).all() and (np.abs(kept) < 31).all()


@pytest.mark.parametrize("gains", [(0.45, 1, 0.6), (0.4, 0.8, 1.6), (1, 0.6, 1.3)])
def test_a_face_survives_a_look_that_would_ruin_it(gains):
    look, (_, chroma, hue) = tinted("coffee", gains), face_in(portrait())
    (natural,), (exact,) = (
        match_arrays([portrait()], [look], natural=on, **FAST) for on in (True, False)
    )
    _, new_chroma, new_hue = face_in(natural)
    assert 35 < new_hue < hue + 10 and new_chroma > 0.65 * chroma
    assert not 35 < face_in(exact)[2] < hue + 10
    assert rms(natural, portrait()) > 12


@pytest.mark.parametrize("cast", [(0.8, 0.97, 1.2), (1.1, 0.92, 0.62)])
def test_a_cast_still_leaves_a_face(cast):
    truth = to_bytes(0.85 * portrait() / 255)
    shot = to_bytes(truth / 255 * cast)
    result = match_arrays([shot], [skimage.data.stereo_motorcycle()[0][::3, ::3]], **FAST)[0]
    before, after, right = (
        rgb2lab(image[FACE]).mean((0, 1))[1:] for image in (shot, result, truth)
    )
    assert np.linalg.norm(after - right) < np.linalg.norm(before - right) / 2


def test_dark_skin_stays_dark_among_bright_photos():
    image = portrait().copy()
    image[FACE] = image[FACE] * 0.4
    bright = to_bytes((photo("chelsea") / 255) ** 0.4)
    results = (match_arrays([image], [bright], natural=on, **FAST)[0] for on in (True, False))
    natural, exact = (face_in(result)[0] - face_in(image)[0] for result in results)
    assert natural < 12 and exact > 30


def test_a_known_grade_is_copied_even_onto_skin():
    sickly = to_bytes(portrait() / 255 * [0.75, 0.95, 0.8])
    assert rms(match_arrays([portrait()], [sickly])[0], sickly) < 2.5


def test_a_toned_print_gives_its_tone_to_skin_too():
    cyanotype = to_bytes((photo()[..., 1:2] / 255) ** [1.4, 1, 0.75])
    assert face_in(match_arrays([portrait()], [cyanotype], **FAST)[0])[2] < 0

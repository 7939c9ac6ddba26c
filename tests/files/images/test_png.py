import imagecodecs
import numpy as np
import pytest

from palette_bary import match
from palette_bary.files.images import chunks
from tests.files.images.checks import sample
from tests.helpers import photo, save, save_png, swap_colors
from tests.samples import samples


def test_a_16_bit_ramp_keeps_its_depth():
    ramp = np.linspace(0, 65535, 4000).astype(np.uint16).reshape(1, -1, 1).repeat(3, 2)
    file = match(save_png(ramp, "ramp.png"), save(photo(), "to.png"), effort="fast").files[0]
    assert len(np.unique(imagecodecs.imread(file.output)[..., 0])) > 2000


def test_unknown_chunks_are_copied_in_place_only_if_they_are_safe_to_copy():
    header, *body = chunks.parse(samples()["rgba16.png"])
    parts = [header, (b"frSt", b"1"), (b"prVT", b"2"), (b"tIME", bytes(7)), *body, (b"laSt", b"3")]
    file = swap_colors(sample("a.png", chunks.packed(parts)))
    kinds = [part.kind for part in chunks.parse(file.output.read_bytes())]
    assert kinds == [b"IHDR", b"frSt", b"tIME", b"IDAT", b"laSt"]
    assert len(file.warnings) == 1 and "prVT chunk" in file.warnings[0]


@pytest.mark.parametrize("kind", [None, "jpeg"])
def test_what_programs_add_unasked_goes_without_a_word(kind):
    background = (b"bKGD", b"\0\xff" * 3)
    extras = [(b"sBIT", b"\5\6\5"), (b"orNT", b"\1"), background, (b"tIME", bytes(7))]
    path = save_png(photo(), "a.png", *extras, (b"tEXt", b"date:create\0002020-01-01"))
    file = swap_colors(path, format=kind)
    assert not file.warnings
    if not kind:
        assert background in chunks.parse(file.output.read_bytes())


def test_a_gray_background_does_not_pass_into_a_color_file():
    path = save_png(photo()[..., 1], "a.png", (b"bKGD", b"\0\xff"))
    output = match(path, save(photo(), "to.png"), effort="fast").files[0].output
    assert imagecodecs.imread(output).ndim == 3 and b"bKGD" not in dict(
        chunks.parse(output.read_bytes())
    )

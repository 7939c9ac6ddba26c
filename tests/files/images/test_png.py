import imagecodecs
import numpy as np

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

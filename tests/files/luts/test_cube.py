import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from palette_bary import FileError, UsageError, apply
from palette_bary.color.lut import grid
from palette_bary.files.luts import cube
from palette_bary.files.luts.reading import read_lut

CLEAN = 'TITLE "swap"\nLUT_3D_SIZE 2\n' + "".join(
    f"{b}.0 {g}.0 {r}.0\n" for b in (0, 1) for g in (0, 1) for r in (0, 1)
)


COLORS = np.random.default_rng(0).random((50, 3), np.float32)


@pytest.mark.filterwarnings("ignore")
def test_colour_science_reads_our_cube_and_we_read_its():
    colour = pytest.importorskip("colour")
    table = np.random.default_rng(0).uniform(-0.05, 1.05, (4, 4, 4, 3)).astype(np.float32)
    Path("ours.cube").write_bytes(cube.write(table, 'caf\u00e9 "1"\n.png'))
    np.testing.assert_allclose(colour.read_LUT("ours.cube").table, table, atol=1e-6)
    shaper = colour.LUT3x1D(
        colour.LUT3x1D.linear_table(64) ** 2 * 2, domain=[[-0.1] * 3, [1.2] * 3]
    )
    chain = colour.LUTSequence(
        shaper, colour.LUT3D(grid(3)[..., ::-1] * 0.9, domain=[[0] * 3, [2] * 3])
    )
    colour.write_LUT(chain, "theirs.cube", method="Resolve Cube")
    np.testing.assert_allclose(
        read_lut(Path("theirs.cube"))(COLORS), chain.apply(COLORS), atol=1e-4
    )


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").rstrip().encode(),
        CLEAN.replace(" ", "\t").replace("\n", " \n\n  ").encode(),
        ("# Cr\u00e9\u00e9\u0085 par\n" + CLEAN.replace("\n", " # note\n# more\n")).encode(
            "latin-1"
        ),
        CLEAN.replace("2\n", "2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 1 1\n")
        .replace("1.0", "1e+0")
        .encode(),
        CLEAN.replace("2\n", "2\nLUT_3D_INPUT_RANGE 0.0 1.0\n").encode(),
    ],
)
def test_a_cube_file_as_people_save_it(data):
    np.testing.assert_allclose(cube.read(data)(COLORS), COLORS[:, ::-1], atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no LUT_3D_SIZE"),
        (CLEAN[:-12], "calls for 8 rows, but it has 7"),
        (CLEAN + "0 0 0\n", "but it has 9"),
        (CLEAN.replace("0.0 1.0 1.0", "0.0 1.0"), "line 6"),
        (CLEAN.replace("0.0 1.0 1.0", "0.0 nan 1.0"), "line 6"),
        (CLEAN.replace(".", ","), "decimal point"),
        (CLEAN.replace("SIZE 2", "SIZE 9999"), "from 2 to 129"),
        (CLEAN.replace("TITLE", "NAME"), "'NAME' is not a .cube keyword"),
        ("DOMAIN_MAX 1 0 1\n" + CLEAN, "must rise"),
        ("LUT_3D_SIZE 2\n", "but it has 0"),
    ],
)
def test_a_broken_cube_file_names_its_fault(trio, text, cause):
    Path("bad.cube").write_text(text)
    with pytest.raises(UsageError, match=cause):
        apply("bad.cube", trio)


@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 12),
    st.binary(max_size=4) | st.text("0123456789.-e \n#", max_size=6).map(str.encode),
)
def test_an_edited_cube_file_is_read_or_refused(at, cut, junk):
    try:
        lut = cube.read(CLEAN.encode()[:at] + junk + CLEAN.encode()[at + cut :])
    except FileError:
        return
    assert np.isfinite(lut(COLORS)).all()


@pytest.mark.parametrize(
    ("padding", "cause"), [("#\n", None), ("\n", None), ("0 0 0\n", "has over"), ("0 ", "too long")]
)
def test_memory_does_not_grow_with_the_file(padding, cause):
    data = (CLEAN + padding * (8_000_000 // len(padding))).encode()
    tracemalloc.start()
    try:
        with pytest.raises(FileError, match=cause) if cause else nullcontext():
            np.testing.assert_allclose(cube.read(data)(COLORS), COLORS[:, ::-1], atol=1e-6)
        assert tracemalloc.get_traced_memory()[1] < len(data)
    finally:
        tracemalloc.stop()


def test_a_fault_deep_in_a_long_file_names_its_line():
    lines = (b"# note\r\n" * 50_000 + cube.write(grid(33), "")).split(b"\n")
    lines[79_999] = b"0.5 0.5"
    with pytest.raises(FileError, match="line 80000:"):
        cube.read(b"\n".join(lines))

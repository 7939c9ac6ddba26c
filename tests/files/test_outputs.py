import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from palette_bary import (
    UsageError,
    apply,
    average,
    inspect,
    match,
)
from tests.helpers import contents, load, photo, save, swap_colors


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["a/x.png", "b/x.png"], {}),
        (["a/x.png", "b/X.PNG"], {}),
        (["a/caf\u00e9.png", "b/cafe\u0301.png"], {}),
        (["a/x.png", "a/x.jpg"], {"format": "webp"}),
        (["a/x.png", "a/x.png.hald.png"], {"lut": "hald"}),
        (["a/x.png", "a/y.png"], {"preview": "recolored/x.png"}),
    ],
)
def test_clashing_names_stop_the_run(names, options):
    with pytest.raises(UsageError, match="would both be written"):
        average([save(photo(), name) for name in names], overwrite=True, **options)
    assert not Path("recolored").exists()


@pytest.mark.parametrize(
    "way",
    ["same directory", "linked directory", "symlink", "hard link", "palette", "target", "mask"],
)
def test_no_option_lets_a_run_overwrite_an_input(trio, way):
    Path("recolored").mkdir()
    options, target, output = {}, trio[1], Path("recolored", trio[0].name)
    if way == "same directory":
        options["output"] = "in/../in"
    elif way == "linked directory":
        os.symlink("in", options.setdefault("output", "link"))
    elif way in ("symlink", "hard link"):
        (os.symlink if way == "symlink" else os.link)(trio[2].absolute(), output)
    elif way == "palette":
        options["save_palette"] = trio[0]
    elif way == "target":
        target = save(photo(), output)
    else:
        options["apply_mask"] = save(photo(), output)
    before = contents(".")
    with pytest.raises(UsageError, match="would overwrite the input"):
        match(trio, target, overwrite=True, **options)
    assert contents(".") == before


STEPS = ["..", "..", ".", "in", "in", "IN", "missing", "link", "deep", "dangling", "other", "sub"]


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from(STEPS), min_size=1, max_size=5),
    st.sampled_from(["output", "preview"]),
    st.sampled_from(["a.png", "A.PNG", "alias.png"]),
    st.sampled_from([{}, {"overwrite": True}, {"skip_existing": True}]),
)
def test_no_output_path_changes_an_input(tmp_path_factory, steps, option, name, permission):
    home = tmp_path_factory.mktemp("paths") / "1/2/3/4/5/home"
    source = save(photo(shrink=40), home / "in/a.png")
    (home / "in/sub").mkdir(), (home / "other").mkdir()
    os.chdir(home)
    os.symlink("in", "link"), os.symlink("in/sub", "deep"), os.symlink("missing/../in", "dangling")
    os.symlink(source, "other/a.png"), os.link(source, "alias.png")
    original, folder = source.read_bytes(), Path(*steps)
    Path("invert.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    with suppress(UsageError):
        if option == "output":
            (file,) = apply("invert.cube", "in", output=folder, **permission).files
            assert (load(file.output) == 255 - load(source)).all()
        else:
            inspect("in", preview=folder / name, overwrite=bool(permission))
    assert source.read_bytes() == original


def test_dots_after_a_missing_folder_lead_where_they_say(trio):
    with pytest.raises(UsageError, match="would overwrite the input"):
        average("in", output="new/../in")
    assert swap_colors(trio[0], output="new/../out").output.exists()
    assert not Path("new").exists()

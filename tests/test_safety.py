"""Each way of losing a file, caused for real."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from palette_bary import UsageError, average, match
from tests.helpers import COMMAND, cli, contents, graded_set, load, photo, rms, save, save_all

posix = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")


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


def test_an_existing_output_is_replaced_or_skipped_only_on_request(trio):
    old = save(photo("rocket"), "recolored/coffee.png").read_bytes()
    assert cli("average", "in").exit_code == 2 and contents("recolored") == {"coffee.png": old}
    resumable = {"skip_existing": True, "effort": "fast", "save_palette": "in/look.png"}
    assert [file.status for file in average("in", **resumable).files] == [
        "written",
        "written",
        "skipped",
    ]
    assert [file.status for file in average("in", **resumable).files] == ["skipped"] * 3
    resumed = contents("recolored")
    average(trio, overwrite=True, effort="fast")
    assert resumed["coffee.png"] == old != contents("recolored")["coffee.png"]
    assert resumed["chelsea.png"] == contents("recolored")["chelsea.png"]


def test_a_bad_file_fails_alone(trio):
    Path("in/broken.png").write_bytes(trio[0].read_bytes()[:999])
    result = cli("average", "in", "--effort", "fast")
    assert result.exit_code == 1 and "broken.png: the PNG is truncated" in result.stderr
    assert contents("recolored").keys() == {path.name for path in trio}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    home = tmp_path_factory.mktemp("unbroken")
    save_all(graded_set(18, shrink=4)[1], home / "in")
    command = [*COMMAND, "average", str(home / "in"), "--effort", "fast", "-j", "2"]
    subprocess.run([*command, "-o", home / "out"], check=True, capture_output=True)
    return command, home / "out"


def assert_whole_and_resumable(command, expected):
    written = list(Path("recolored").glob("[!.]*"))
    assert len(written) < 18
    assert all(rms(load(path), load(expected / path.name)) < 1 for path in written)
    subprocess.run([*command, "--skip-existing"], check=True, capture_output=True)
    assert contents("recolored").keys() == contents(expected).keys()
    assert all(
        rms(load(path), load(expected / path.name)) < 1 for path in Path("recolored").iterdir()
    )


@posix
@pytest.mark.parametrize("stop", ["ctrl-c", "kill"])
def test_a_stopped_run_can_be_finished(unbroken, stop):
    process = subprocess.Popen(
        unbroken[0], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    while not list(Path().glob("recolored/*.png")):
        assert process.poll() is None
        time.sleep(0.01)
    workers = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.kill()
    errors = process.communicate(timeout=120)[1]  # The pipe closes only when every worker is gone.
    assert process.returncode == (130 if stop == "ctrl-c" else -signal.SIGKILL)
    assert workers and "Traceback" not in errors
    assert_whole_and_resumable(*unbroken)


@posix
def test_a_write_that_runs_out_of_room_leaves_no_partial_file(unbroken):
    """A file size limit makes the kernel fail the write part of the way, as a full disk does."""
    import resource

    command, expected = unbroken
    limit = sorted(map(len, contents(expected).values()))[9]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1 and "can't write" in result.stderr
    assert not list(Path("recolored").glob(".*"))
    assert_whole_and_resumable(command, expected)

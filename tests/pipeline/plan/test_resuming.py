import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from palette_bary import (
    UsageError,
    apply,
    average,
    match,
)
from palette_bary.pipeline.workers.pool import MANY_FITS
from tests.helpers import (
    COMMAND,
    FAST,
    cli,
    contents,
    graded_set,
    load,
    photo,
    posix,
    rms,
    save,
    save_all,
    slow,
    swap_colors,
)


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


MANY = 5 * MANY_FITS


def run_through(home, count, *options):
    """The command, and the folder with its results."""
    save_all(graded_set(count, shrink=16)[1], home / "in")
    command = [*COMMAND, "average", str(home / "in"), "--effort", "fast", "-j", "2", *options]
    subprocess.run([*command, "-o", home / "out"], check=True, capture_output=True)
    return command, home / "out"


def assert_whole(expected):
    written = list(Path("recolored").glob("[!.]*"))
    assert len(written) < len(contents(expected))
    assert all(rms(load(path), load(expected / path.name)) < 1 for path in written)


def assert_resumable(command, expected):
    subprocess.run([*command, "--skip-existing"], check=True, capture_output=True)
    assert contents("recolored").keys() == contents(expected).keys()
    assert all(
        rms(load(f"recolored/{name}"), load(expected / name)) < 1 for name in contents(expected)
    )


@slow
@posix
def test_a_run_that_is_interrupted_and_then_killed_can_be_finished(tmp_path):
    # Enough for worker processes, and for batches that are yet to start when the run is stopped.
    command, expected = run_through(tmp_path / "unbroken", MANY, "--exact")
    for stop in ("ctrl-c", "kill"):
        earlier = set(Path().glob("recolored/*.png"))
        process = subprocess.Popen(
            [*command, "--skip-existing"], stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        while set(Path().glob("recolored/*.png")) == earlier:
            assert process.poll() is None
            time.sleep(0.01)
        workers = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT) if stop == "ctrl-c" else process.kill()
        errors = process.communicate(timeout=120)[1]  # The pipe closes when every worker is gone.
        assert process.returncode == (130 if stop == "ctrl-c" else -signal.SIGKILL)
        assert stop == "kill" or not list(Path("recolored").glob(".*.partial"))
        assert workers and "Traceback" not in errors
        assert_whole(expected)
    assert_resumable(command, expected)


@posix
def test_a_write_that_runs_out_of_room_leaves_no_partial_file(tmp_path):
    """A file size limit makes the kernel fail the write part of the way, as a full disk does."""
    import resource

    command, expected = run_through(tmp_path / "unbroken", 16)
    limit = sorted(map(len, contents(expected).values()))[9]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert result.returncode == 1 and "can't write" in result.stderr
    assert not list(Path("recolored").glob(".*.partial"))
    assert_whole(expected)
    assert_resumable(command, expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"strip_metadata": True}, "--strip-metadata was off and is now on"),
        ({"strength": 0.5}, "--strength was 1.0 and is now 0.5"),
        ({"keep": ["white"]}, "--keep was not given and is now white"),
        ({"natural": False}, "made with --natural, and this run is --exact"),
        ({"to": "in/chelsea.png"}, "a change in the target"),
        ({"apply_mask": "in/astronaut.png"}, "its mask"),
    ],
)
def test_another_job_is_not_taken_as_done(trio, change, cause):
    job = {"inputs": trio[0], "to": trio[2], **FAST}
    match(**job)
    before = contents("recolored")
    with pytest.raises(UsageError, match=cause):
        match(**job | change, skip_existing=True)
    assert contents("recolored") == before


def test_a_match_can_grow_but_an_average_cannot(trio):
    match(trio[:1], trio[2], output="matched", **FAST)
    os.rename("matched", "moved")
    report = match(trio, trio[2], output="moved", skip_existing=True, jobs=1, **FAST)
    assert [file.status for file in report.files] == ["skipped", "written", "written"]
    assert not any("no record" in warning for warning in report.warnings)
    average(trio[:2], **FAST)
    with pytest.raises(UsageError, match="a change in the set of images"):
        average(trio, skip_existing=True, **FAST)


def test_an_edited_input_or_lut_is_not_taken_as_done(trio):
    swap_colors(trio[0])
    save(photo(), trio[0])
    with pytest.raises(UsageError, match="a change in its input"):
        apply("swap.cube", trio, skip_existing=True)
    swap_colors(trio[0])
    Path("swap.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    with pytest.raises(UsageError, match="a change in the LUT"):
        apply("swap.cube", trio, skip_existing=True)


def test_a_file_of_unknown_origin_is_named_and_never_passes_as_stripped(trio):
    swap_colors(trio[0], output="other"), save(photo(), "recolored/coffee.png")
    with pytest.raises(UsageError, match=r"no record that .*coffee"):
        apply("swap.cube", trio, skip_existing=True, strip_metadata=True)
    assert "coffee.png: skipped" in apply("swap.cube", trio, skip_existing=True).warnings[0]


def test_an_empty_file_and_a_missing_preview_are_written(trio):
    options = {"preview": "sheet.png", "skip_existing": True, **FAST}
    average(trio, **options)
    whole, sheet = contents("recolored"), Path("sheet.png").read_bytes()
    Path("recolored/coffee.png").write_bytes(b"")
    report = average(trio, **options)
    assert contents("recolored") == whole and report.agreement is None
    Path("sheet.png").unlink()
    assert [file.status for file in average(trio, **options).files] == ["skipped"] * 3
    assert Path("sheet.png").read_bytes() == sheet


def test_the_log_names_no_file(trio):
    swap_colors(trio[2])
    (log,) = Path("recolored").glob(".*")
    assert "recipe" in log.read_text() and "coffee" not in log.read_text()

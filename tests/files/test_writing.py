import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tifffile

from palette_bary import (
    average,
)
from palette_bary.files import resume_log, writing
from tests.clips import lut_file
from tests.helpers import COMMAND, FAST, ROOT, contents, photo, posix, save


@pytest.mark.parametrize("has_links", [True, False])
def test_a_file_that_appears_during_the_run_is_left_alone(trio, monkeypatch, has_links):
    def intrude(stage, done, total):
        if stage == "Fitting":
            Path("recolored").mkdir(exist_ok=True)
            Path("recolored/coffee.png").write_text("mine")

    if not has_links:
        monkeypatch.setattr(os, "link", mock.Mock(side_effect=PermissionError))
    report = average(trio, on_progress=intrude, **FAST)
    assert [file.status for file in report.files] == ["written", "written", "failed"]
    assert "appeared during the run" in report.files[2].error
    assert Path("recolored/coffee.png").read_text() == "mine" and len(contents("recolored")) == 3


def test_two_runs_that_write_one_name_do_not_mix(tmp_path, monkeypatch):
    output = writing.Output(Path("a"), tmp_path / "a", writing.Access(), may_replace=True)
    create, both_written = writing.create, threading.Barrier(2, timeout=30)
    monkeypatch.setattr(writing, "create", lambda *words: (create(*words), both_written.wait()))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(output.write, [b"1" * 999, b"2" * 99]))
    assert os.listdir() == ["a"] and Path("a").read_bytes() in (b"1" * 999, b"2" * 99)


@posix
def test_an_output_is_no_more_readable_than_its_inputs(trio, request):
    request.addfinalizer(partial(os.umask, os.umask(0o022)))
    for path, mode in zip(trio, (0o600, 0o640, 0o666), strict=True):
        path.chmod(mode)
    extras = {"lut": "cube", "lut_size": 2, "preview": "sheet.png", "save_palette": "look.png"}
    files = average(trio, **extras, **FAST).files
    paths = [*(file.output for file in files), files[0].lut, "sheet.png", "look.png"]
    assert [os.stat(path).st_mode & 0o777 for path in paths] == [0o600, 0o640, 0o644, *[0o600] * 3]


@pytest.mark.parametrize(("group", "mode"), [(7, 0o640), (8, 0o600)])
def test_group_rights_do_not_pass_to_another_group(group, mode):
    assert writing.Access(0o640, 7).mode_for(group) == mode


@posix
def test_a_write_that_fails_does_not_blame_the_input():
    import resource

    def fill_up_early():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    tifffile.imwrite("plain.tif", np.stack([photo()] * 5))
    tifffile.imwrite("packed.tif", np.stack([photo()] * 5), compression="lzw")
    names = ["plain.tif", "packed.tif", save(photo(), "a.png"), save(photo(), "a.jpg")]
    said = subprocess.run(
        [*COMMAND, "apply", lut_file(), *names],
        capture_output=True,
        text=True,
        preexec_fn=fill_up_early,
        env=os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"},
    ).stderr
    assert said.count("can't write") == len(names) and not contents("recolored")
    assert "damaged" not in said and "truncated" not in said


def test_workers_take_turns_at_the_log_where_appending_is_not_atomic(tmp_path, monkeypatch):
    def open_as_on_windows(path, mode, **options):
        file = open(path, "r+b" if mode == "ab" else mode, **options)  # noqa: SIM115
        if mode == "ab":
            file.seek(0, os.SEEK_END)
            time.sleep(0.005)  # For the others to find the same end.
        return file

    log = tmp_path / resume_log.LOG_NAME
    log.write_bytes(b"")
    monkeypatch.setattr(resume_log, "APPENDS_ARE_ATOMIC", False)
    monkeypatch.setattr(Path, "open", open_as_on_windows)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: resume_log.Receipt(log, name, {}).record(log), "abcdefgh"))
    assert sorted(name for name, _ in resume_log.recorded(log)) == list("abcdefgh")

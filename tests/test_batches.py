"""Directories, large sets, saved palettes and `match`."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from palette_bary import UsageError, average, inspect, match, match_arrays
from tests.helpers import cli, contents, graded_set, load, photo, rms, save, save_all

FAST = {"effort": "fast", "device": "cpu"}
TINY = photo(shrink=20)


def planned(inputs, **options):
    return [
        str(file.output) for file in average(inputs, dry_run=True, output="out", **options).files
    ]


def test_a_directory_keeps_its_tree_in_natural_order():
    for name in ("f10.png", "f2.png", "sub/f1.png", ".hidden.png", ".cache/f3.png"):
        save(TINY, f"in/{name}")
    save(TINY, "in/bare", format="PNG")
    Path("in/notes.txt").write_text("hello")
    assert planned("in") == ["out/bare", "out/f2.png", "out/f10.png"]
    assert planned("in", recursive=True, format="jpg") == [
        "out/bare.jpg",
        "out/f2.jpg",
        "out/f10.jpg",
        "out/sub/f1.jpg",
    ]
    assert planned("in/**/f1*.png") == ["out/f10.png", "out/sub/f1.png"]
    assert average("in", dry_run=True).non_images == 1
    assert not Path("out").exists()


def test_several_directories_go_under_their_own_names():
    save(TINY, "a/x.png"), save(TINY, "trip [1]/x.png")
    assert planned(["a", "trip [1]/"]) == ["out/a/x.png", "out/trip [1]/x.png"]
    save(TINY, "trip [1]/y[2].png"), save(TINY, "trip [1]/y2.png")
    assert planned(["trip [1]/x*", "trip [1]/y[2].png"]) == ["out/x.png", "out/y[2].png"]


def test_the_output_directory_is_passed_over():
    save_all([TINY, TINY], "."), save(TINY, "out/old.png")
    assert planned(".", recursive=True) == planned("**/*.png") == ["out/0.png", "out/1.png"]


def test_every_image_of_a_large_set_votes():
    truth, copies = graded_set(20)
    report = average(save_all(copies), device="cpu")
    assert rms([load(file.output) for file in report.files], truth) < 1.6


def test_a_saved_palette_reproduces_the_average(trio):
    averaged = average(trio, save_palette="look.png")
    matched = match(trio, "look.png", output="matched")
    assert Path("look.png").read_bytes()[24] == 16
    assert all(
        rms(load(a.output), load(b.output)) < 4
        for a, b in zip(averaged.files, matched.files, strict=True)
    )


def test_a_graded_copy_matches_back_whatever_else_is_in_the_batch():
    truth, copies = graded_set(4)
    (alone,) = match_arrays(copies[:1], [truth], device="cpu")
    assert rms(alone, truth) < 1.8
    assert rms(match_arrays([photo("rocket"), copies[0]], [truth], device="cpu")[1], alone) < 1


def test_several_references_are_averaged():
    truth, copies = graded_set(3)
    assert rms(match_arrays(copies[:1], copies)[0], truth) < 1.8


def test_images_fitted_together_as_on_a_gpu_stay_independent(monkeypatch):
    monkeypatch.setattr("palette_bary.transport.devices.clouds_at_once", lambda device: 8)
    first, second = (
        match_arrays([photo(other), photo("rocket")], [photo()], jobs=1)[1]
        for other in ("astronaut", "chelsea")
    )
    assert rms(first, second) < 0.3


def test_a_gray_target_makes_gray_images():
    (result,) = match_arrays([photo()], [photo("astronaut")[..., 1]], **FAST)
    assert np.ptp(result, axis=2).max() == 0


def test_a_blank_or_broken_target_stops_the_run(trio):
    Path("broken.png").write_bytes(trio[0].read_bytes()[:500])
    for target, cause in ((save(TINY * 0, "black.png"), "no palette"), ("broken.png", "truncated")):
        with pytest.raises(UsageError, match=cause):
            match(trio, target)
    assert not Path("recolored").exists()


def test_the_callers_executor_does_the_work(trio):
    class Counting(ThreadPoolExecutor):
        tasks = 0

        def submit(self, *arguments):
            self.tasks += 1
            return super().submit(*arguments)

    with Counting(2) as executor:
        assert not average(trio, executor=executor, **FAST).failures
    assert executor.tasks == 6


def test_a_dask_cluster_gives_the_local_result(trio, tmp_path):
    distributed = pytest.importorskip("distributed")
    save_all(graded_set(14, shrink=8)[1], "many")
    jobs = [("average", "in"), ("average", "many"), ("deflicker", "many")]
    os.chdir("/")  # The workers must not depend on sharing the client's directory.
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=str(tmp_path / "dask"),
    ) as cluster:
        os.chdir(tmp_path)
        for job, folder in jobs:
            for output, extra in (
                ("remote", ["--scheduler", cluster.scheduler_address]),
                ("local", ["-j", 1]),
            ):
                assert (
                    cli(job, folder, "-o", f"{output}/{job}", "--effort", "fast", *extra).exit_code
                    == 0
                )
        assert cluster.scheduler.n_tasks > 60
    assert contents("remote").keys() == contents("local").keys()
    assert all(rms(load(f"remote/{name}"), load(f"local/{name}")) < 1 for name in contents("local"))


def test_inspect_finds_the_outlier_and_writes_nothing():
    save_all([*graded_set(5)[1], photo("rocket")])
    report = inspect("in")
    assert [file.outlier for file in report.files] == [False] * 5 + [True]
    assert all(len(file.swatches) == 8 for file in report.files)
    assert os.listdir() == ["in"]

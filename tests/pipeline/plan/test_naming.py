import json
from pathlib import Path

import numpy as np
import pytest

import palette_bary as pb
from palette_bary.color.lut import grid
from palette_bary.pipeline.options.checking import settings_from
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.naming import Names
from palette_bary.pipeline.plan.planning import plan_in_memory
from tests.clips import lut_file
from tests.helpers import FAST, cli, contents, graded_set, load, photo, save, save_all

FILES = ["day1/a.png", "day1/b1.png", "day1/b[1].png", "day2/a.png", "day2/in/x=y.png"]


def plan_with(inputs=("day1", "day2"), **options):
    for name in FILES:
        save(photo(shrink=40), name)
    return plan_in_memory(inputs, settings_from({"recursive": True, **options}, Settings))


@pytest.mark.parametrize(
    ("typed", "weights"),
    [
        (["a.png=3"], [3, 1, 1, 3, 1]),
        (["a=3"], [3, 1, 1, 3, 1]),
        (["day2/a.png=3"], [1, 1, 1, 3, 1]),
        (["./day2/../day2/a.png=3"], [1, 1, 1, 3, 1]),
        (["day1/=0"], [0, 0, 0, 1, 1]),
        (["in=2"], [1, 1, 1, 1, 2]),
        (["b[1].png=2"], [1, 1, 2, 1, 1]),
        (["b*=2"], [1, 2, 2, 1, 1]),
        (["day?/a.*=2"], [2, 1, 1, 2, 1]),
        (["./day1/*=2"], [2, 2, 2, 1, 1]),
        (["x=y.png=4"], [1, 1, 1, 1, 4]),
        (["b1=5", "b*=2", "b1=3"], [1, 3, 2, 1, 1]),
        (["b1=1", "0"], [0, 1, 0, 0, 0]),
        (["b1=1", "*=0"], [0, 1, 0, 0, 0]),
        (["3", "4", "b1=7"], [1, 7, 1, 2, 2]),
    ],
)
def test_names_patterns_and_plain_weights(typed, weights):
    assert [group.weight for group in plan_with(weights=typed).groups] == weights


def test_a_pattern_goes_by_the_files_name_and_not_by_the_folders_above():
    with pytest.raises(pb.UsageError, match="matches none"):
        plan_with(weights={"day*": 2})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": ["c.png=2"]}, r"--weight c\.png=2 matches none of the inputs: day1.a\.png"),
        ({"strength": {"": 1}}, "matches none"),
        ({"weights": ["1", "2", "3", "a=1"]}, "matches none"),
        ({"weights": {"a": -1}}, "not negative"),
        ({"weights": {"*": 0}}, "above 0"),
        ({"weights": ["a=much"]}, "takes a number"),
        ({"strength": ["a.png"]}, "takes a number"),
        ({"strength": {"a": 1.5}}, "from 0 to 1"),
        ({"strength": {"a": float("nan")}}, "from 0 to 1"),
        ({"strength": {"b1": 0.5}, "by_folder": True}, "name the folder"),
    ],
)
def test_what_means_nothing_is_an_error(options, message):
    with pytest.raises(pb.UsageError, match=message):
        plan_with(**options)


@pytest.mark.parametrize("by_folder", [False, True])
def test_every_group_has_a_name_of_its_own(by_folder):
    plan = plan_with(by_folder=by_folder)
    names = Names(plan.images)
    for group in plan.groups:
        assert names.matching(names.shortest_for(group)) == list(group.images)
    assert names.shortest_for(plan.groups[0 if by_folder else 1]) == (
        "day1" if by_folder else "b1.png"
    )


def test_a_weight_by_name_gives_what_the_plain_form_does():
    paths = save_all(graded_set(3)[1])
    assert cli("average", "in", "-w", "1.png=2", "--effort", "fast", "-o", "named").exit_code == 0
    pb.average(paths, weights=[1, 2, 1], output="plain", **FAST)
    pb.average(paths, output="equal", **FAST)
    assert contents("named") == contents("plain") != contents("equal")


@pytest.mark.parametrize("job", ["average", "match", "harmonize", "deflicker", "apply"])
def test_each_image_gets_its_own_strength(job):
    save_all(graded_set(3)[1])
    given = {
        "match": ["--to", save(photo("rocket"), "to.png")],
        "apply": [lut_file(grid(5) ** 2)],
    }.get(job, [])
    for output, strengths in (
        ("mixed", ["0.png=0", "0.5", "2*=1"]),
        ("half", ["0.5"]),
        ("all", []),
    ):
        flags = [word for strength in strengths for word in ("--strength", strength)]
        assert cli(job, *given, "in", "-o", output, *flags).exit_code == 0
    mixed = contents("mixed")
    assert mixed["0.png"] == Path("in/0.png").read_bytes()
    assert mixed["1.png"] == contents("half")["1.png"] != contents("all")["1.png"]
    assert mixed["2.png"] == contents("all")["2.png"]


def test_arrays_go_by_their_positions():
    _, copies = graded_set(2)
    first, second = pb.average_arrays(copies, strength={0: 0}, weights={0: 1, 1: 0}, **FAST)
    assert np.array_equal(first, copies[0]) and np.abs(second - first.astype(int)).mean() < 1.5


def test_a_resumed_job_goes_by_each_images_strength_and_logs_no_name():
    save_all(graded_set(3)[1])
    options = {"preview": "recolored/sheet.png", "skip_existing": True, **FAST}
    report = pb.average("in", strength={"1.png": 0.5}, **options)
    assert json.loads(report.to_json())["settings"]["strength"] == {"1.png": 0.5}
    assert "1.png" not in Path("recolored/.palette-bary.jsonl").read_text()
    first = load("recolored/2.png")
    Path("recolored/2.png").unlink()
    pb.average("in", strength={"*": 0.5, "0": 1, "2": 1}, **options)
    assert np.array_equal(load("recolored/2.png"), first)
    with pytest.raises(pb.UsageError, match=r"1\.png is from another job: --strength was 0\.5"):
        pb.average("in", strength={"1.png": 0.7}, **options)

import json
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import torch

import palette_bary
from palette_bary.cli.parameters import PANELS
from palette_bary.jobs.options import Options, RecolorOptions
from tests.helpers import COMMAND, ROOT, cli, photo, save, swap_colors

COLOR = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "NO_COLOR": None}
PAIR = ["in/coffee.png", "in/chelsea.png"]


def test_the_main_job_needs_no_option(trio):
    result = subprocess.run(
        [*COMMAND, "average", *trio], capture_output=True, text=True, check=True
    )
    assert sorted(os.listdir("recolored")) == [path.name for path in trio]
    assert re.search(r"Palette spread: [\d.]+ levels before, [\d.]+ after", result.stdout)
    assert "Device: " in result.stdout and "\x1b" not in result.stdout + result.stderr


def test_json_is_one_object_and_quiet_is_silent(trio):
    report = json.loads(
        cli(
            "average", *trio, "--json", "--effort", "fast", "--keep", "white", "--device", "cpu"
        ).stdout
    )
    assert report["device"] == "cpu" and report["settings"]["keep"] == ["white"]
    assert report["agreement"]["after"] < report["agreement"]["before"]
    assert [
        (file["status"], Path(file["output"]).exists(), file["moved"] > 5)
        for file in report["files"]
    ] == [("written", True, True)] * 3
    assert cli("average", *trio, "-q", "--overwrite", "--effort", "fast").output == ""


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (PAIR[:1], "at least 2"),
        ([*PAIR, "gone.png"], "gone.png doesn't exist"),
        ([*PAIR, "*.tif"], "matches no files"),
        ([*PAIR, "-w", "1", "-w", "-1"], "not negative"),
        ([*PAIR, "-w", "1", "-w", "nan"], "finite"),
        ([*PAIR, "-w", "1"], "one weight per input"),
        ([*PAIR, "-w", "0", "-w", "0"], "above 0"),
        ([*PAIR, "--strength", "2"], "--strength must be from 0 to 1"),
        ([*PAIR, "--max-slope", "1"], "above 1"),
        ([*PAIR, "--device", "tpu"], "auto, cpu, cuda"),
        ([*PAIR, "--lut", "hald", "--lut-size", "33"], "a square"),
        ([*PAIR, "--overwrite", "--skip-existing"], "not both"),
        ([*PAIR, "-o", PAIR[0]], "not a directory"),
        ([*PAIR, "--apply-mask", "gone.png"], "mask gone.png doesn't exist"),
        pytest.param(
            [*PAIR, "--device", "cuda"],
            "cuda is not available",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="has a GPU"),
        ),
    ],
)
def test_a_bad_request_names_its_cause_and_does_nothing(trio, words, cause):
    result = cli("average", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr and len(result.stderr) < 200
    assert os.listdir() == ["in"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_file_names_stay_text():
    names = [
        "[bold red]x[\\b].png",
        "bell\a\x1b[2J.png",
        os.fsdecode(b"latin\xe9.png"),
        ":smile:.png",
    ]
    for name in names:
        save(photo(shrink=10), Path("in", name))
    Path("in", "[red]\x1b[2J.jpg").touch()
    for words in (
        ["inspect"],
        ["average", "--dry-run"],
        ["average", "--lut", "cube", "--lut-size", 2, "--preview", "sheet.png"],
    ):
        output = cli(*words, "in").output
        assert names[0] in output and names[3] in output and r"bell\x07\x1b[2J.png" in output
        assert "\x1b" not in output and "\a" not in output
    assert set(names) < set(os.listdir("recolored"))


def test_swatches_show_in_color_unless_no_color_is_set(trio):
    assert "\x1b[48;" in cli("inspect", "in", env=COLOR).stdout
    plain = cli("inspect", "in", env=COLOR | {"NO_COLOR": "1"}).stdout
    assert "\x1b[48;" not in plain and re.search("#[0-9a-f]{6}", plain)


@pytest.mark.parametrize(
    "words", [["--help"], ["--version"], ["apply", "swap.cube", "in"], ["inspect", "in"]]
)
def test_torch_is_not_loaded_without_need(trio, words):
    swap_colors(trio[0], output="other")
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "typer" in result.stderr and "torch" not in result.stderr


@pytest.mark.parametrize("command", ["average", "match", "deflicker", "apply", "inspect"])
def test_each_help_has_an_example(command):
    assert f"Example: palette-bary {command} " in cli(command, "--help").stdout


def test_the_shell_can_complete_options():
    request = {
        "_PALETTE_BARY_COMPLETE": "complete_bash",
        "COMP_WORDS": "palette-bary average --max",
        "COMP_CWORD": "2",
    }
    result = subprocess.run(
        [Path(sys.executable).with_name("palette-bary")],
        env=os.environ | request,
        capture_output=True,
        text=True,
    )
    assert result.stdout.split() == ["--max-slope"]


def test_the_api_the_command_line_and_the_manual_list_the_same_options():
    declared = {
        name: flags for panel in PANELS.values() for name, (_, flags, _, _) in panel.items()
    }
    options = {field.name for field in fields(Options)}
    assert options == {*RecolorOptions.__annotations__, "save_palette"}
    assert options - declared.keys() == {"executor", "on_progress"}
    manual = (ROOT / "docs/cli.md").read_text()
    assert [
        flag for flags in declared.values() for flag in flags.split() if f"`{flag}" not in manual
    ] == []
    assert all(getattr(palette_bary, name).__name__ == name for name in palette_bary.__all__)

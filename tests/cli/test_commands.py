import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import typer

import palette_bary
from palette_bary.cli.commands import app
from tests.helpers import (
    COMMAND,
    ROOT,
    cli,
    contents,
    photo,
    save,
    save_all,
    swap_colors,
)

COLOR = {"FORCE_COLOR": "1", "TERM": "xterm-256color", "NO_COLOR": None}
PAIR = ["in/coffee.png", "in/chelsea.png"]


def test_the_main_job_needs_no_option(trio):
    result = subprocess.run(
        [*COMMAND, "average", *trio], capture_output=True, text=True, check=True
    )
    assert sorted(contents("recolored")) == [path.name for path in trio]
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
    "words",
    [
        ["--help"],
        ["--version"],
        ["apply", "swap.cube", "in"],
        ["inspect", "in"],
        ["deflicker", "in"],
    ],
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


@pytest.mark.parametrize(
    "command", ["average", "match", "harmonize", "deflicker", "apply", "inspect"]
)
def test_each_help_has_an_example(command):
    text = cli(command, "--help").stdout
    assert f"Example: palette-bary {command} " in text and "levels" in text
    assert "<bool>" not in text + cli("--help").stdout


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


def test_the_manual_has_the_commands_and_options_that_exist_and_no_others():
    root = typer.main.get_command(app)
    manual = (ROOT / "docs/cli.md").read_text()
    flags = {
        flag
        for command in (root, *root.commands.values())
        for parameter in command.params
        for flag in (*parameter.opts, *parameter.secondary_opts)
        if flag.startswith("-")
    }
    assert flags | {"--help"} == set(re.findall(r"[` \[](--?[a-z][a-z-]*)", manual))
    assert set(root.commands) == set(re.findall(r"^palette-bary ([a-z]+) ", manual, re.MULTILINE))


def test_every_public_name_loads():
    assert all(getattr(palette_bary, name).__name__ == name for name in palette_bary.__all__)


def test_redirected_output_survives_any_code_page():
    save(photo(shrink=10), "in/\u0141\u00f3d\u017a.png"), save(photo(shrink=10), "in/z.png")
    result = subprocess.run(
        [*COMMAND, "inspect", "in"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert result.returncode == 0 and b"\\u0141\xf3d" in result.stdout and b"z.png" in result.stdout


def test_a_long_run_lists_the_files_that_moved_most():
    gray = photo(shrink=10)[..., [0, 0, 0]]
    save_all([gray] * 14 + [photo(shrink=10)]), swap_colors("in/0.png", output="other")
    lines = cli("apply", "swap.cube", "in").stdout.splitlines()
    assert "Moved (levels)" in lines[0] and lines[1].startswith("14.png")
    assert lines[13].startswith("and 3 that moved less")

"""Finds the commands that the manual shows with their output, and runs them.

Each is in a `console` block: a line that starts with `$ palette-bary`, then what it prints.
"""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from typer.testing import CliRunner

from palette_bary.cli.commands import app
from palette_bary.fitting.subject.model_files import cached_folder

ROOT = Path(__file__).parent.parent
HAS_MODEL = bool(find_spec("transformers") and cached_folder())  # That of --subject.
README = ROOT / "README.md"
GUIDES = sorted((ROOT / "docs/guides").glob("*.md"))
BLOCK = re.compile(r"^```console\n\$ (?P<command>.*)\n(?P<output>(?s:.*?))```$", re.MULTILINE)
# As when the output is piped: swatches are hex codes, and lines don't wrap.
PIPED = {"COLUMNS": "120", "NO_COLOR": "1", "FORCE_COLOR": None, "TTY_COMPATIBLE": None}


class Example(NamedTuple):
    command: str
    output: str

    @property
    def needs_video(self) -> bool:
        return bool(re.search(r"\.(mp4|mov)\b", self.command))


def examples_in(page: Path) -> list[Example]:
    return [Example(*found) for found in BLOCK.findall(page.read_text("utf-8"))]


def run(command: str) -> str:
    """What a command prints, warnings included. It runs in this process, to load torch once."""
    program, *words = shlex.split(command)
    if program != "palette-bary":
        raise ValueError(f"not a palette-bary command: {command}")
    result = CliRunner().invoke(app, words, env=PIPED, catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(f"{command} failed:\n{result.output}")
    return "".join(f"{line.rstrip()}\n" for line in result.output.splitlines())


def refresh(page: Path) -> None:
    """Runs a page's commands in the working directory, and puts their output in the page."""

    def rerun(block: re.Match[str]) -> str:
        return f"```console\n$ {block['command']}\n{run(block['command'])}```"

    page.write_text(BLOCK.sub(rerun, page.read_text("utf-8")), "utf-8", newline="\n")

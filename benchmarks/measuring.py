"""Times whole commands, and prints tables."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from threading import Event, Thread
from typing import NamedTuple

import psutil

PRODUCT = [sys.executable, "-m", "palette_bary"]
IMPORT_TORCH = [sys.executable, "-c", "import torch"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # The peak resident memory of the process and all its children together.


def run_once(command: Sequence[str | Path]) -> Cost:
    peak, ended = 0, Event()
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.05):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))

    Thread(target=watch).start()
    try:
        code = process.wait()
    finally:
        ended.set()
    if code:
        raise subprocess.CalledProcessError(code, process.args)
    return Cost(time.perf_counter() - start, peak / 1e6)


def run_in_turns(commands: dict[str, Sequence[str | Path]], repeats: int) -> dict[str, Cost]:
    """Medians. Taking turns makes a drift in the machine's speed hit every command alike."""
    rounds = [
        {name: run_once(command) for name, command in commands.items()} for _ in range(repeats)
    ]
    return {
        name: Cost(*map(median, zip(*(costs[name] for costs in rounds), strict=True)))
        for name in commands
    }


def print_row(*cells: object, is_header: bool = False) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    if is_header:
        print("|---" * len(cells) + "|")

"""Runs a job with progress bars, prints its report, and picks the exit code."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.text import Text

from palette_bary.cli.summary import show_summary
from palette_bary.cli.text import plain
from palette_bary.errors import DivergenceError, PaletteBaryError, UsageError
from palette_bary.pipeline.options.declarations import OnProgress
from palette_bary.pipeline.report.results import Report

SOME_FAILED, NOTHING_DONE, INTERRUPTED = 1, 2, 130


@contextmanager
def progress_bars(console: Console, quiet: bool) -> Iterator[OnProgress | None]:
    if quiet or not console.is_terminal:
        yield None
        return
    from rich.markup import escape
    from rich.progress import Progress, TaskID

    stages: dict[str, TaskID] = {}
    with Progress(console=console, transient=True, refresh_per_second=5) as progress:

        def update(stage: str, done: float, total: int) -> None:
            if stage not in stages:
                stages[stage] = progress.add_task(escape(plain(stage).plain), total=total)
            progress.update(stages[stage], completed=done, total=total)

        yield update


def message_console() -> Console:
    return Console(stderr=True, soft_wrap=not sys.stderr.isatty())  # Logs want whole lines.


def complain(label: str, message: object) -> None:
    message_console().print(Text.assemble((f"{label}: ", "bold red"), plain(message)))


def announce_download(what: str) -> None:
    """Even with --quiet, since nothing else ever uses the network."""
    message_console().print(Text.assemble(("Downloading: ", "bold"), plain(what)))


def run_job(
    job: Callable[..., Report], *arguments: Any, json: bool, quiet: bool, **options: Any
) -> int:
    messages = message_console()
    try:
        with progress_bars(messages, quiet) as on_progress:
            report = job(*arguments, on_progress=on_progress, **options)
    except PaletteBaryError as error:
        complain("Error", error)
        return NOTHING_DONE if isinstance(error, UsageError | DivergenceError) else SOME_FAILED
    except KeyboardInterrupt:
        complain(
            "Interrupted", "every output that exists is whole; --skip-existing finishes the job"
        )
        return INTERRUPTED
    if json:
        sys.stdout.write(report.to_json() + "\n")
    elif not quiet:
        show_summary(report, Console(), messages)
    for failure in report.failures:
        complain("Failed", f"{failure.input}: {failure.error}")
    return SOME_FAILED if report.failures else 0

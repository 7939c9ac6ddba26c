"""Runs an export in the background, so that the page can show its progress."""

import threading
from collections import Counter
from typing import Any

from palette_bary.errors import PaletteBaryError, UsageError, failing_alone
from palette_bary.jobs.tune import Tuning
from palette_bary.pipeline.live.choices import Choices
from palette_bary.pipeline.report.results import Report
from palette_bary.wording import printable

STOPPED = "it was stopped; every file that it wrote is whole"


class Exporter:
    """`status` is what the page is told: a `state`, and what goes with that."""

    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning
        self.status: dict[str, Any] = {"state": "idle"}
        self._starting, self._stop = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, choices: Choices) -> None:
        with self._starting:
            if self.status["state"] == "running":
                raise UsageError("an export is running already")
            self.tuning.check_export(choices)
            self.tuning.pictures.forget()
            self._stop.clear()
            self._tell("Starting", 0, 1)
            self._thread = threading.Thread(target=self._run, args=(choices,))
            self._thread.start()

    def stop(self) -> None:
        """Returns once the images at hand are written."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _tell(self, stage: str, done: float, total: int) -> None:
        if self._stop.is_set():
            raise PaletteBaryError(STOPPED)
        self.status = {"state": "running", "stage": printable(stage), "done": done, "total": total}

    def _run(self, choices: Choices) -> None:
        try:
            with failing_alone():
                self.status = summary_of(self.tuning.export(choices, self._tell))
        except PaletteBaryError as error:
            self.status = {"state": "failed", "error": printable(error)}
        except KeyboardInterrupt:  # Worker processes hear Ctrl-C too, and pass it on.
            self.status = {"state": "failed", "error": STOPPED}


def summary_of(report: Report) -> dict[str, Any]:
    return {
        "state": "done",
        "output": printable(report.settings["output"]),
        "counts": Counter(file.status for file in report.files),
        "failures": [printable(f"{file.input}: {file.error}") for file in report.failures],
        "warnings": [printable(warning) for warning in report.all_warnings()],
    }

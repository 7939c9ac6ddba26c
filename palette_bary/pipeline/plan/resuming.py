"""Decides what becomes of outputs that exist: refused, replaced, or taken as done."""

import os
from collections.abc import Sequence
from pathlib import Path

from palette_bary.errors import OutputExistsError, UsageError
from palette_bary.files.paths import resolved
from palette_bary.files.resume_log import LOG_NAME, Receipt, digest, fingerprint, recorded
from palette_bary.files.writing import Output, access_to
from palette_bary.pipeline.options.declarations import Settings
from palette_bary.pipeline.plan.destinations import Destination
from palette_bary.pipeline.plan.job_signature import JobSignature, changes
from palette_bary.wording import listed

WAY_OUT = "pass --overwrite to redo it all, or choose another output"


def outputs_to_write(
    destinations: Sequence[Destination], signature: JobSignature, folder: Path, settings: Settings
) -> tuple[dict[Destination, Output], list[str]]:
    """The files that are not done yet, and any warnings."""
    existing = dict.fromkeys(file for file in destinations if os.path.lexists(file.location))
    log = resolved(folder) / LOG_NAME
    receipts = {
        file: Receipt(log, key_of(file, folder), signature.of(file)) for file in destinations
    }
    done: list[Destination] = []
    warnings = []
    if settings["skip_existing"]:
        done = [file for file in existing if not is_empty(file.location)]
        warnings = check_same_job(done, receipts, log, settings["strip_metadata"])
    elif existing and not settings["overwrite"]:
        refuse_existing(list(existing))

    # A run that writes nothing else into the output directory doesn't create it for the log.
    keeps_log = any(file.group for file in destinations)
    outputs, finished = {}, set(done)
    for file in destinations:
        if file not in finished:
            access = access_to(image.name for image in file.images)
            may_replace = settings["overwrite"] or file in existing
            receipt = receipts[file] if keeps_log else None
            outputs[file] = Output(file.path, file.location, access, may_replace, receipt)
    return outputs, warnings


def key_of(destination: Destination, folder: Path) -> str:
    """The same wherever the output directory is moved."""
    if destination.group:
        return digest(destination.path.parts[len(folder.parts) :])
    return digest(destination.path.name)


def is_empty(path: Path) -> bool:
    return not os.path.exists(path) or os.path.getsize(path) == 0


def refuse_existing(existing: Sequence[Destination]) -> None:
    others = f", as do {len(existing) - 1} more outputs" if len(existing) > 1 else ""
    choices = "--overwrite or --skip-existing" if existing[0].group else "--overwrite"
    paths = [file.path for file in existing]
    raise OutputExistsError(f"{paths[0]} already exists{others}; pass {choices}", paths)


def check_same_job(
    done: Sequence[Destination], receipts: dict[Destination, Receipt], log: Path, strips: bool
) -> list[str]:
    """Stop at an output of another job. Returns a warning about those of unknown origin."""
    recipes, unknown = recorded(log), []
    for file in done:
        old = recipes.get((receipts[file].output, fingerprint(file.location)))
        if old is None and strips and file.kind == "image":
            raise UsageError(
                f"there is no record that {file.path} was made with --strip-metadata; {WAY_OUT}"
            )
        if old is None:
            unknown.append(file.path)
        elif differences := changes(old, receipts[file].recipe):
            raise UsageError(
                f"{file.path} is from another job: {'; '.join(differences)}; {WAY_OUT}"
            )
    if not unknown:
        return []
    return [f"{listed(unknown)}: skipped, though there is no record that this job made it"]

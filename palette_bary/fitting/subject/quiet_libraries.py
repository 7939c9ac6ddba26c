"""Keeps the model's libraries from printing or reporting, and then puts their settings back."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def quiet_hub() -> Iterator[None]:
    from huggingface_hub import constants
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    with ExitStack() as undo:
        undo.enter_context(warnings.catch_warnings(action="ignore"))
        undo.enter_context(silenced("huggingface_hub"))
        if not are_progress_bars_disabled():
            disable_progress_bars()
            undo.callback(enable_progress_bars)
        # Its environment variable is read only once, at an import that may not have been ours.
        was_disabled = constants.HF_HUB_DISABLE_TELEMETRY
        undo.callback(setattr, constants, "HF_HUB_DISABLE_TELEMETRY", was_disabled)
        constants.HF_HUB_DISABLE_TELEMETRY = True
        yield


@contextmanager
def quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging as progress

    with ExitStack() as undo:
        undo.enter_context(quiet_hub())
        undo.enter_context(silenced("transformers"))
        if progress.is_progress_bar_enabled():
            progress.disable_progress_bar()
            undo.callback(progress.enable_progress_bar)
        yield


@contextmanager
def silenced(library: str) -> Iterator[None]:
    logger = logging.getLogger(library)
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)

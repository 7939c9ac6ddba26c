"""Where a run's fits take place, and what happens when that device runs out of memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from palette_bary.errors import PaletteBaryError, UsageError

Fittable = TypeVar("Fittable")
Answer = TypeVar("Answer")

SMALLER_BATCHES = "the GPU ran out of memory, so the fit went on in smaller batches"
ON_THE_CPU = "the GPU ran out of memory, so the fit went on with the CPU"


@dataclass(frozen=True)
class Device:
    """Chosen once for a run, so that every worker and the summary agree.

    Attributes:
        at_once: How many independent palettes a worker fits in one batch.
        may_use_cpu: Whether the user left the choice to us.
        notes: Why a GPU that is there is not used.
    """

    name: str = "cpu"
    at_once: int = 1
    may_use_cpu: bool = True
    notes: tuple[str, ...] = ()


def choose_device(request: str, workers: int) -> Device:
    import torch

    from palette_bary.transport.devices import clouds_at_once, resolve

    is_auto, cpu = request == "auto", Device(at_once=clouds_at_once(resolve("cpu"), workers))
    if is_auto and not torch.cuda.is_available():
        return cpu
    try:
        device = resolve("cuda" if is_auto else request)
    except UsageError as error:
        if not is_auto:
            raise
        return replace(cpu, notes=(f"{error}; the CPU is used instead",))
    return Device(str(device), clouds_at_once(device, workers), may_use_cpu=is_auto)


def within_memory(
    fit: Callable[[Sequence[Fittable], str], list[Answer]],
    problems: Sequence[Fittable],
    device: Device,
) -> tuple[list[Answer], tuple[str, ...]]:
    """Run `fit(problems, device name)` in as few batches as will go. Also returns what to say."""
    from palette_bary.transport.devices import is_out_of_memory

    try:
        return fit(problems, device.name), ()
    except RuntimeError as error:
        if device.name == "cpu" or not is_out_of_memory(error):
            raise
    # Out here, the failed attempt's tensors have been released.
    if len(problems) > 1:
        half = len(problems) // 2
        first, first_notes = within_memory(fit, problems[:half], device)
        second, second_notes = within_memory(fit, problems[half:], device)
        notes = dict.fromkeys([*first_notes, *second_notes] or [SMALLER_BATCHES])
        return first + second, tuple(notes)
    if not device.may_use_cpu:
        raise PaletteBaryError(f"{device.name} ran out of memory; use --device auto or cpu")
    return fit(problems, "cpu"), (ON_THE_CPU,)

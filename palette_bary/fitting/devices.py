"""Where a run's fits take place, and what happens when that device runs out of memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from palette_bary.errors import PaletteBaryError, UsageError

# Enough to spread the cost of calling torch, which is most of a lone fit's.
CLOUDS_ON_THE_CPU = 32
MOST_CLOUDS_ON_A_GPU = 512  # Each one also holds host memory, and a batch reports no progress.
BYTES_PER_CLOUD = 12 << 20  # What one fit takes on a GPU, at the highest effort.
SMALLER_BATCHES = "the GPU ran out of memory, so the fit went on in smaller batches"
ON_THE_CPU = "the GPU ran out of memory, so the fit went on with the CPU"


@dataclass(frozen=True)
class Device:
    """Chosen once for a run, so that every worker and the summary agree.

    Attributes:
        at_once: How many independent palettes are fitted in one batch.
        may_use_cpu: Whether the user left the choice to us.
        notes: Why a GPU that is there is not used.
    """

    name: str = "cpu"
    at_once: int = CLOUDS_ON_THE_CPU
    may_use_cpu: bool = True
    notes: tuple[str, ...] = ()

    @property
    def is_gpu(self) -> bool:
        return self.name != "cpu"


def has_gpu() -> bool:
    """Even one that doesn't work."""
    import torch

    return bool(torch.cuda.device_count())


def choose_device(request: str) -> Device:
    is_auto = request == "auto"
    if request == "cpu" or (is_auto and not has_gpu()):
        return Device()
    import torch

    from palette_bary.transport.devices import resolve

    try:
        gpu = resolve("cuda" if is_auto else request)
    except UsageError as error:
        if not is_auto:
            raise
        return Device(notes=(f"{error}; the CPU is used instead",))
    free_bytes, _ = torch.cuda.mem_get_info(gpu)
    at_once = max(1, min(MOST_CLOUDS_ON_A_GPU, free_bytes // 2 // BYTES_PER_CLOUD))
    return Device(str(gpu), at_once, may_use_cpu=is_auto)


def within_memory[Fittable, Answer](
    fit: Callable[[Sequence[Fittable], str], list[Answer]],
    problems: Sequence[Fittable],
    device: Device,
) -> tuple[list[Answer], tuple[str, ...]]:
    """Run `fit(problems, device name)` in as few batches as will go. Also returns what to say."""
    from palette_bary.transport.devices import is_out_of_memory

    try:
        return fit(problems, device.name), ()
    except RuntimeError as error:
        if not device.is_gpu or not is_out_of_memory(error):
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

"""Under root, SVT-AV1 makes its threads and its caller's real-time, which starves the machine."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil


def thread_numbers() -> set[int]:
    return {thread.id for thread in psutil.Process().threads()}


@contextmanager
def keeping_priority() -> Iterator[None]:
    """This thread, and any that start meanwhile, end with the scheduling that this one had."""
    if sys.platform != "linux":
        yield
        return
    policy, priority = os.sched_getscheduler(0), os.sched_getparam(0)
    others = thread_numbers() - {threading.get_native_id()}
    try:
        yield
    finally:
        for thread in thread_numbers() - others:
            with suppress(ProcessLookupError):  # It has ended already.
                if os.sched_getscheduler(thread) != policy:
                    os.sched_setscheduler(thread, policy, priority)

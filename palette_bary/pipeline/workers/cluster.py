"""A Dask cluster as workers. One that has none, or that dies, gives a message and not a wait."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from palette_bary.errors import PaletteBaryError, UsageError

if TYPE_CHECKING:
    from distributed import Client


PATIENCE = 10.0  # In seconds: for the scheduler to answer, and for a worker to appear.
POLL = 0.5


class Cluster(Executor):
    def __init__(self, client: Client, address: str) -> None:
        self.client, self.address = client, address
        self.threads = self._wait_for_threads()
        if not self.threads:
            raise UsageError(f"the Dask cluster at {address} has no workers; start some first")
        self._executor = client.get_executor(pure=False)

    def submit[Value](
        self, function: Callable[..., Value], /, *args: Any, **kwargs: Any
    ) -> Future[Value]:
        try:
            return self._executor.submit(function, *args, **kwargs)
        except Exception as error:
            if self.client.status == "running":
                raise
            raise self._loss("has lost its scheduler") from error

    def result_of[Value](self, future: Future[Value]) -> Value:
        from distributed import KilledWorker

        while not wait([future], POLL).done:
            if not self._wait_for_threads():
                raise self._loss("has lost its scheduler, or all of its workers")
        try:
            return future.result()
        except KilledWorker as error:
            raise self._loss("keeps losing workers, perhaps for lack of memory") from error
        except (CancelledError, OSError) as error:
            raise self._loss("has lost its scheduler") from error

    def _wait_for_threads(self) -> int:
        """How many threads the workers have. A worker that is restarting gets a little time."""
        deadline = time.monotonic() + PATIENCE
        while self.client.status == "running" and time.monotonic() < deadline:
            try:
                if threads := sum(self.client.nthreads(callback_timeout=PATIENCE).values()):
                    return threads
            except OSError:
                break
            time.sleep(POLL)
        return 0

    def _loss(self, what: str) -> PaletteBaryError:
        return PaletteBaryError(
            f"the Dask cluster at {self.address} {what}; --skip-existing finishes the job"
        )


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            '--scheduler needs the extra [dask]: run `pipx inject palette-bary "dask[distributed]"`'
        ) from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"can't reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield Cluster(client, address)

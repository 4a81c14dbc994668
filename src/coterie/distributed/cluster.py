"""One call's use of a Dask cluster: where its tasks run, how far they are, and ending them.

Every task is a pure function, so Dask can run it again on any worker if its result is lost.
"""

import contextlib
import logging
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from coterie.runtime.errors import InputError
from coterie.runtime.extras import import_extra
from coterie.runtime.progress import Report

Future = Any

_POLL_SECONDS = 0.1


def dask_module(name: str = "distributed") -> Any:
    return import_extra(name, "dask", "Running on a cluster")


@contextlib.contextmanager
def local_client(workers: int, threads: int = 1, **options: Any) -> Iterator[Any]:
    """A client of new worker processes that share this machine's memory, and listen on loopback.

    There is no dashboard. `options`, such as `memory_limit`, go to Dask's `LocalCluster`.
    """
    distributed = dask_module()
    options.setdefault("memory_limit", distributed.system.MEMORY_LIMIT // workers)
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=threads,
            host="127.0.0.1",
            dashboard_address=None,
            # Even without a dashboard there is a health page, which would claim port 8787.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
            **options,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


class Cluster:
    """Submits tasks, and on `close` cancels those that are left.

    A *lane* is a worker that was there at the start. Its tasks go elsewhere once it has died.
    """

    def __init__(self, client: Any, report: Report) -> None:
        self._dask, self._report = dask_module(), report
        if client is None:
            with contextlib.suppress(ValueError):
                client = self._dask.get_client()
        if not isinstance(client, self._dask.Client) or client.status != "running":
            raise InputError(
                "client must be an open dask.distributed.Client, such as Client(ADDRESS)"
            )
        self._client = client
        self._futures: weakref.WeakSet[Future] = weakref.WeakSet()
        while not (workers := client.nthreads()):
            report("Waiting for a worker", 0, None)
            time.sleep(_POLL_SECONDS)
        self._workers = sorted(workers)
        self.n_lanes = len(workers)

    def map(
        self, task: Callable[..., Any], items: Sequence[Any], *shared: Any, lane: int | None = None
    ) -> list[Future]:
        """`task(item, *shared)` for each item. Futures among the arguments become their results."""
        place = {} if lane is None else {"workers": self._workers[lane % self.n_lanes]}
        columns = [[argument] * len(items) for argument in shared]
        futures = self._client.map(
            task, items, *columns, pure=False, allow_other_workers=bool(place), **place
        )
        self._futures.update(futures)
        return futures

    def submit(self, task: Callable[..., Any], *arguments: Any, lane: int | None = None) -> Future:
        return self.map(task, arguments[:1], *arguments[1:], lane=lane)[0]

    def compute(self, delayed: Sequence[Any]) -> list[Future]:
        futures = self._client.compute(delayed)
        self._futures.update(futures)
        return futures

    def split(self, future: Future, count: int) -> list[Future]:
        """A future for each item of a sequence. These go first, so that it is never spilled."""
        futures = self._client.map(_item, [future] * count, range(count), pure=False, priority=1)
        self._futures.update(futures)
        return futures

    def gather(
        self, stage: str, futures: Sequence[Future], steps: Sequence[Future] = ()
    ) -> list[Any]:
        """Wait for the results, or for the first error. Progress counts `steps`, or else them."""
        steps = steps or futures
        try:
            while True:
                self._report(stage, sum(future.done() for future in steps), len(steps))
                for future in futures:
                    if future.status in ("error", "cancelled"):
                        future.result()
                with contextlib.suppress(TimeoutError), self._client.as_current():
                    self._dask.wait(futures, _POLL_SECONDS)
                    return self._client.gather(list(futures))
        except self._dask.KilledWorker as error:
            raise MemoryError(
                "one task ended several workers, most likely for want of memory; give each worker "
                "more, or use smaller files, more shards or a lower handover"
            ) from error

    def fetch(self, stage: str, task: Callable[..., Any], *arguments: Any) -> Any:
        return self.gather(stage, [self.submit(task, *arguments)])[0]

    def close(self) -> None:
        """Dask cancels the tasks, and frees the results, that no future asks for."""
        for future in list(self._futures):
            future.release()


def _item(items: Sequence[Any], index: int) -> Any:
    return items[index]

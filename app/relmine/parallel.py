"""Independent pieces of work, such as folds and permutations, on threads or on a Dask cluster."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from typing import Any

from relmine.errors import InputError, UnavailableError
from relmine.progress import Progress
from relmine.settings import Settings

# How long a cluster may be out of reach, or without a worker, before the work fails.
CLUSTER_PATIENCE_SECONDS = 20.0
_POLL_SECONDS = 0.1


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map[Item, Result](
    function: Callable[[Item, Progress], Result],
    items: Iterable[Item],
    settings: Settings,
    progress: Progress,
    *,
    stage: str = "working",
    threads: int | None = None,
) -> list[Result]:
    """`function(item, progress)` for each item, in their order. Cancelling raises CancelledError.

    The function is sent to a cluster once, so bind what the items share to it, with `functools.partial`.
    It is given a progress that reports nothing, and that is cancelled together with the caller's.
    """
    work = list(items)
    progress.report(stage, 0, len(work))
    if settings.dask_scheduler:
        return _cluster_map(function, work, settings.dask_scheduler, progress, stage)
    return thread_map(function, work, progress, stage=stage, threads=threads)


def thread_map[Item, Result](
    function: Callable[[Item, Progress], Result],
    items: Iterable[Item],
    progress: Progress,
    *,
    stage: str | None = None,
    threads: int | None = None,
) -> list[Result]:
    """`parallel_map` in this process alone. By default there is a thread for each core."""

    def call(item: Item) -> Result:
        progress.check()
        return function(item, progress.silent())

    work = list(items)
    results: list[Result] = []
    with ThreadPoolExecutor(threads or core_count()) as pool:
        for result in pool.map(call, work):
            results.append(result)
            if stage:
                progress.report(stage, len(results), len(work))
    progress.check()
    return results


def _cluster_map[Item, Result](
    function: Callable[[Item, Progress], Result],
    items: Sequence[Item],
    address: str,
    progress: Progress,
    stage: str,
) -> list[Result]:
    try:
        import distributed
    except ImportError as error:
        raise InputError("RELMINE_DASK_SCHEDULER needs Dask: install relmine[dask].") from error
    try:
        client = distributed.Client(address, timeout=CLUSTER_PATIENCE_SECONDS, set_as_default=False)
    except ValueError as error:
        raise InputError(f"RELMINE_DASK_SCHEDULER is not a scheduler's address: {error}") from error
    except OSError as error:
        raise UnavailableError(f"The Dask scheduler at {address} does not answer.") from error

    try:
        with client:
            wanted = distributed.Event(client=client)
            wanted.set()
            try:
                # A task and not `scatter`, so that the scheduler can make it again when a worker dies.
                shared = client.submit(_Shared(function).open, pure=False)
                call = partial(_call, version("relmine"), wanted)
                futures = [client.submit(call, shared, _Shared(item), pure=False) for item in items]
                failure = _await(client, futures, progress, stage)
                if failure is None:
                    return [future.result() for future in futures]
            finally:
                if client.status == "running":
                    wanted.clear()
    except (OSError, distributed.CancelledError) as error:
        raise UnavailableError(f"The Dask cluster at {address} failed: {error}") from error
    if isinstance(failure, distributed.KilledWorker):
        raise UnavailableError(f"The work killed several workers of {address}; they may lack memory.")
    raise failure


def _await(client: Any, futures: list[Any], progress: Progress, stage: str) -> BaseException | None:
    """Wait until all have finished, or return the error of the first that fails."""
    without_workers = 0.0
    while True:
        progress.check()
        ended = [future for future in futures if future.done()]
        for future in ended:
            if future.status != "finished":
                failure: BaseException | None = future.exception()
                return failure or UnavailableError("The Dask cluster lost a part of the work.")
        progress.report(stage, len(ended), len(futures))
        if len(ended) == len(futures):
            return None
        if client.status != "running":
            raise ConnectionError("its scheduler went away.")
        without_workers = 0.0 if client.nthreads() else without_workers + _POLL_SECONDS
        if without_workers > CLUSTER_PATIENCE_SECONDS:
            raise ConnectionError("it has no workers.")
        progress.cancelled.wait(_POLL_SECONDS)


class _Shared:
    """Hides a value from Dask, which would look through lists and tuples for tasks of its own."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _call[Result](
    release: str, wanted: Any, function: Callable[[Any, Progress], Result], item: _Shared
) -> Result:
    """Runs on a worker. Dask cannot interrupt a task, so a thread watches whether it is still wanted."""
    if release != version("relmine"):
        raise InputError(f"A Dask worker has relmine {version('relmine')}, and this process has {release}.")
    progress = Progress()

    def watch() -> None:
        while not progress.cancelled.wait(2 * _POLL_SECONDS):
            if not wanted.is_set():
                progress.cancelled.set()

    # The event finds its client through the task's thread, so it is first used here.
    if not wanted.is_set():
        progress.cancelled.set()
    progress.check()
    threading.Thread(target=watch, daemon=True).start()
    try:
        return function(item.value, progress)
    finally:
        progress.cancelled.set()

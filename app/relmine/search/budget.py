"""Runs kernels on threads, and stops them when time is up or the user cancels."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Literal, Self

import numpy as np

from relmine.parallel import core_count
from relmine.progress import Progress

Reason = Literal["time_limit", "memory_limit", "cancelled"]

# A task is drawn once the result this many places before it has been used. The number is fixed, so what a
# task knows of earlier results does not depend on the number of threads.
_TASKS_AHEAD = 24
_POLL_SECONDS = 0.05


class Budget:
    """The calling thread only waits, and so stays free to take Ctrl-C."""

    def __init__(self, progress: Progress, *, threads: int | None, deadline: float = math.inf) -> None:
        self.progress = progress
        self.deadline = deadline
        self.reason: Reason | None = None
        self.stop = np.zeros(1, np.int8)
        self._threads = ThreadPoolExecutor(threads or core_count(), thread_name_prefix="search")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop[0] = 1
        self._threads.shutdown(cancel_futures=True)

    def spent(self) -> bool:
        if self.progress.cancelled.is_set():
            self.reason, self.stop[0] = "cancelled", 1
        elif time.perf_counter() > self.deadline:
            self.reason, self.stop[0] = self.reason or "time_limit", 1
        return bool(self.stop[0])

    def extend(self, deadline: float) -> None:
        """Go on after a stage was cut short. The reason stays."""
        self.deadline, self.stop[0] = deadline, 0

    def map[Task, Result](self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """The results in order. They end early if the budget is spent, and an unfinished one never comes."""
        remaining = iter(tasks)
        running: deque[Future[Result]] = deque()
        drawn = 0
        try:
            while not self.spent():
                # The first results teach the most, so the lead builds up slowly.
                for task in islice(remaining, min(drawn + 2, _TASKS_AHEAD) - len(running)):
                    running.append(self._threads.submit(work, task))
                drawn += 1
                if not running:
                    return
                while not running[0].done() and not self.spent():
                    wait([running[0]], _POLL_SECONDS)
                if not self.stop[0]:
                    yield running.popleft().result()
        finally:
            wait([future for future in running if not future.cancel()])

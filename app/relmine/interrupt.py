"""Ctrl-C and deadlines as requests to stop, so that a search can return the best that it has."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from relmine.progress import Progress

_at_once: ContextVar[bool] = ContextVar("at_once", default=False)


class Notes(Progress):
    """Prints notes on standard error, and no progress."""

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


class _Deadline(threading.Event):
    def __init__(self, cancelled: threading.Event, seconds: float) -> None:
        super().__init__()
        self._cancelled, self._end = cancelled, time.monotonic() + seconds

    def is_set(self) -> bool:
        return self._cancelled.is_set() or time.monotonic() > self._end


class Limited(Progress):
    """Reports to another progress. It is cancelled with that one, and also once the seconds have passed."""

    def __init__(self, outer: Progress, seconds: float) -> None:
        self._outer = outer
        self.cancelled = _Deadline(outer.cancelled, seconds)

    def report(self, stage: str, done: float = 0, total: float | None = None) -> None:
        self._outer.report(stage, done, total)


@contextmanager
def cancel_on_interrupt(progress: Progress) -> Iterator[None]:
    """The first Ctrl-C cancels, so that a search returns its best so far. The second interrupts as usual."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        progress.cancelled.set()
        if _at_once.get():
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, cancel)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


@contextmanager
def nothing_to_keep() -> Iterator[None]:
    """For work with no partial result, such as reading or compiling: the first Ctrl-C interrupts it."""
    token = _at_once.set(True)
    try:
        yield
    finally:
        _at_once.reset(token)

"""Ctrl-C as a request to stop, for the command line and for notebooks."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from relmine.progress import Progress

_at_once: ContextVar[bool] = ContextVar("at_once", default=False)


class Notes(Progress):
    """Prints notes on standard error, and no progress."""

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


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

"""How long work reports where it is, and learns that it should stop."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from relmine.errors import CancelledError


class Progress:
    """Reports nothing. The CLI and the job worker override `report` and `note`."""

    def __init__(self) -> None:
        self.cancelled = threading.Event()

    def report(self, stage: str, done: float = 0, total: float | None = None) -> None:
        """Say that `done` of `total` units of a stage are finished. Any thread may call it."""

    def note(self, message: str) -> None:
        """Tell the user something once, such as that the first run is compiling."""

    def check(self) -> None:
        """Raise if the user has cancelled."""
        if self.cancelled.is_set():
            raise CancelledError("Cancelled.")

    def silent(self) -> Progress:
        """For inner work, such as a fold: reports nothing, but is cancelled together with this one."""
        inner = Progress()
        inner.cancelled = self.cancelled
        return inner


_untold: set[Progress] = set()


@contextmanager
def told_of_compiling(progress: Progress) -> Iterator[None]:
    """Explain the wait, once, if a kernel has to be compiled meanwhile."""
    _untold.add(progress)
    try:
        yield
    finally:
        _untold.discard(progress)


def announce_compiling() -> None:
    for progress in list(_untold):
        _untold.discard(progress)
        progress.note("Compiling for this machine. This happens once, and takes up to a minute.")

"""Progress on standard error, and Ctrl-C."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from relmine.interrupt import Notes, cancel_on_interrupt
from relmine.progress import Progress

_SECONDS_BETWEEN_LINES = 5


class _Stages(Notes):
    """One line every few seconds, so that a short command prints none."""

    def __init__(self) -> None:
        super().__init__()
        self._last = time.monotonic()

    def report(self, stage: str, done: float = 0, total: float | None = None) -> None:
        if (now := time.monotonic()) - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = now
            self.note(f"{stage}: {done / total:.0%}" if total else stage)


class _Bar(Notes):
    def __init__(self) -> None:
        from rich import console, progress

        super().__init__()
        self.display = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._lock = threading.Lock()
        self._stage = ("starting", False)
        self._task = self.display.add_task("starting", total=None)

    def report(self, stage: str, done: float = 0, total: float | None = None) -> None:
        with self._lock:
            # Rich cannot take a total away from a task, so each stage gets a new one.
            if self._stage != (stage, total is not None):
                self._stage = stage, total is not None
                self.display.remove_task(self._task)
                self._task = self.display.add_task(stage, total=total)
            self.display.update(self._task, completed=done, total=total)


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Show progress while the block runs, and let Ctrl-C cancel it. Print results after it."""
    # In a pipe or a log file, a moving bar would be noise.
    progress = _Bar() if sys.stderr.isatty() else _Stages()
    with cancel_on_interrupt(progress), progress.display if isinstance(progress, _Bar) else nullcontext():
        yield progress

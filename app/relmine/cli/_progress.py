"""Progress on standard error, and Ctrl-C."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from relmine.progress import Progress


class _Notes(Progress):
    """For a pipe or a log file, where a moving bar would be noise."""

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)


class _Bar(_Notes):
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
    """Show progress while the block runs. Print results after it.

    The first Ctrl-C cancels, so that a search returns its best so far. The second ends the command at once.
    """
    progress = _Bar() if sys.stderr.isatty() else _Notes()

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        progress.cancelled.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, cancel))
        if isinstance(progress, _Bar):
            stack.enter_context(progress.display)
        yield progress

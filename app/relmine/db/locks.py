"""Locks between processes. The system frees them when their holder dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from relmine.progress import Progress


@contextmanager
def exclusive(path: Path, progress: Progress, waiting: str | None = None) -> Iterator[None]:
    """Wait for the lock in a way that can be cancelled, reporting the stage `waiting` meanwhile."""
    lock = FileLock(path)
    while True:
        try:
            lock.acquire(timeout=0.5)
            break
        except Timeout:
            progress.check()
            if waiting:
                progress.report(waiting)
    try:
        yield
    finally:
        lock.release()


def is_held(path: Path) -> bool:
    try:
        with FileLock(path, timeout=0):
            return False
    except Timeout:
        return True

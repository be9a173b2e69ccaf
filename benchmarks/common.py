"""Timing, memory and the table of targets."""

import operator
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import psutil
from rich.console import Console
from rich.table import Table


def timed[Result](work: Callable[[], Result], repeats: int = 1) -> tuple[Result, float]:
    """The result, and the least wall time in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return result, min(times)


@dataclass
class Peak:
    megabytes: float = 0


@contextmanager
def peak_memory(pid: int | None = None, *, without: str = "") -> Iterator[Peak]:
    """The most resident memory that a process, by default this one, and its descendants hold together.

    Descendants whose program is called `without` are left out.
    """
    peak, done, process = Peak(), threading.Event(), psutil.Process(pid)

    def watch() -> None:
        family, listed = [process], 0.0
        while not done.wait(0.02):
            try:
                # Listing descendants reads every process on the machine, which would slow what is measured.
                if time.monotonic() > listed + 0.25:
                    listed, descendants = time.monotonic(), process.children(recursive=True)
                    family = [process, *(each for each in descendants if each.name() != without)]
                peak.megabytes = max(peak.megabytes, sum(each.memory_info().rss for each in family) / 2**20)
            except psutil.Error:
                listed = 0.0

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    op: Literal["<=", ">="]
    limit: float
    unit: str = ""
    note: str = ""

    @property
    def met(self) -> bool:
        return bool({"<=": operator.le, ">=": operator.ge}[self.op](self.measured, self.limit))


def print_targets(targets: Iterable[Target]) -> None:
    table = Table("", "measured", "target", "", "", box=None)
    for target in targets:
        measured, limit = (f"{value:,.4g} {target.unit}" for value in (target.measured, target.limit))
        table.add_row(
            target.name, measured, f"{target.op} {limit}", "met" if target.met else "MISSED", target.note
        )
    Console(markup=False, width=160).print(table)

"""A child process as its parent sees it: warm from the start, watched, and killed when it must stop."""

import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from relmine.contract.service import JobProgress
from relmine.service import inside
from relmine.service.problems import ProblemError, refusal
from relmine.settings import Settings

_TICK_SECONDS = 0.1
_WARM_UP_SECONDS = 3

# Children are forked from a server that has no threads and has imported what they need.
_FORKED = multiprocessing.get_context("forkserver")
_FORKED.set_forkserver_preload(["relmine.service.preload"])
_FRESH = multiprocessing.get_context("spawn")

forkserver_ready = threading.Event()


def start_forkserver() -> None:
    """Let it load the kernels now, and not when the first job arrives."""

    def first_fork() -> None:
        # If it cannot fork, the first job will say why.
        with suppress(OSError, EOFError):
            (process := _FORKED.Process(target=int)).start()
            process.join()
        forkserver_ready.set()

    threading.Thread(target=first_fork, daemon=True).start()


class Child:
    def __init__(self, settings: Settings, scratch: Path, *, niceness: int = 0) -> None:
        self.progress = JobProgress(stage="starting")
        self._most_memory = (settings.job_memory_mb or int(0.8 * psutil.virtual_memory().total) >> 20) << 20
        self._working = False
        self._scratch = tempfile.mkdtemp(dir=scratch)
        # After an install the fork server spends a while compiling, which an upload has no need to wait for.
        processes = _FORKED if forkserver_ready.wait(_WARM_UP_SECONDS) else _FRESH
        self._pipe, far_end = processes.Pipe()
        self._process = processes.Process(
            target=inside.main, args=(far_end, settings, self._scratch, niceness)
        )
        try:
            self._process.start()
        except (OSError, EOFError) as error:
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise refusal(503, "unavailable", f"A process could not be started: {error}") from error
        finally:
            far_end.close()
        self.pid = int(self._process.pid or 0)

    def call(
        self, function: str, *arguments: Any, seconds: float, on_tick: Callable[[], None] = lambda: None
    ) -> Any:
        """Run `module:function(context, *arguments)`. Its errors, and its death, raise ProblemError.

        `on_tick` is called ten times a second meanwhile, and may raise to give up.
        """
        started = ticked = time.monotonic()
        self._working = True
        self._send((function, arguments))
        while True:
            if self._pipe.poll(_TICK_SECONDS):
                outcome, value, self.progress = self._receive()
                if outcome != "progress":
                    self._working = False
                    if outcome == "raised":
                        raise ProblemError(value)
                    return value
            if (now := time.monotonic()) - ticked >= _TICK_SECONDS:
                ticked = now
                self._check_limits(now - started > seconds, seconds)
                on_tick()

    def cancel(self) -> None:
        """Ask the call to return what it has."""
        self._send(inside.CANCEL)

    @property
    def is_idle(self) -> bool:
        """Whether it can take another call. The pipe of one that has died reads as ended."""
        return not self._working and not self._pipe.poll()

    @property
    def memory(self) -> int:
        try:
            return psutil.Process(self.pid).memory_info().rss
        except psutil.NoSuchProcess:
            return 0

    def close(self) -> None:
        # An idle child ends itself when the pipe closes. It may have died long ago, and its id been reused.
        if self._working:
            for kill in (os.killpg, os.kill):
                with suppress(ProcessLookupError, PermissionError):
                    kill(self.pid, signal.SIGKILL)
        self._pipe.close()
        self._process.join(5)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _check_limits(self, overdue: bool, seconds: float) -> None:
        if self.memory > self._most_memory:
            limit = f"{self._most_memory >> 20:,} MB"
            raise refusal(507, "out_of_memory", f"It needed more than {limit} (RELMINE_JOB_MEMORY_MB).")
        if overdue:
            raise refusal(504, "timeout", f"It was stopped at its time limit of {seconds:g} s.")

    def _send(self, message: Any) -> None:
        # If the child has died, the next read says so.
        with suppress(OSError):
            self._pipe.send(message)

    def _receive(self) -> Any:
        try:
            return self._pipe.recv()
        except EOFError, OSError:
            self._process.join(1)
        code = self._process.exitcode or 0
        cause = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit status {code}"
        hint = " The system does that when it runs out of memory." if code == -signal.SIGKILL else ""
        raise refusal(502, "crashed", f"Its process died with {cause}.{hint}")

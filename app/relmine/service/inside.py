"""The life of a child process: it runs the calls that it is sent, and dies with its parent."""

import os
import pkgutil
import signal
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from relmine.contract.service import JobProgress
from relmine.pipeline.context import Context
from relmine.progress import Progress
from relmine.service.logs import configure_logs, log, redactor
from relmine.service.problems import problem_of
from relmine.settings import Settings

CANCEL = "cancel"

_REPORT_SECONDS = 0.1
_MOST_STAGES = 50


class _PipedProgress(Progress):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self._pipe = pipe
        self._lock = threading.Lock()
        self._state = JobProgress(stage="starting")
        self._stage_began = self._sent = time.monotonic()

    def report(self, stage: str, done: float = 0, total: float | None = None) -> None:
        with self._lock:
            if stage == self._state.stage and time.monotonic() - self._sent < _REPORT_SECONDS:
                return
            if stage != self._state.stage:
                self._close_stage()
            self._state.stage, self._state.done = stage, float(done)
            self._state.total = None if total is None else float(total)
            self._send()

    def note(self, message: str) -> None:
        with self._lock:
            self._state.note = message
            self._send()

    def reply(self, outcome: str, value: Any) -> None:
        with self._lock:
            self._close_stage()
            self._pipe.send((outcome, value, self._state))

    def _close_stage(self) -> None:
        now, stage, seconds = time.monotonic(), self._state.stage, self._state.seconds
        if stage in seconds or len(seconds) < _MOST_STAGES:
            seconds[stage] = round(seconds.get(stage, 0) + now - self._stage_began, 3)
        self._stage_began = now

    def _send(self) -> None:
        self._sent = time.monotonic()
        self._pipe.send(("progress", None, self._state))


def main(pipe: Connection, settings: Settings, scratch: str, niceness: int) -> None:
    # In a group of its own, it is spared the terminal's Ctrl-C and can be killed with all that it started.
    os.setpgid(0, 0)
    os.nice(niceness)
    # When a machine or container runs out of memory, Linux should kill this, and spare the API.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("500")
    # An init system signals every process at once. The parent must be the one to stop a job, and requeue it.
    signal.signal(signal.SIGTERM, lambda *_: None)
    tempfile.tempdir = scratch
    configure_logs(settings)
    calls: SimpleQueue[tuple[_PipedProgress, str, tuple[Any, ...]]] = SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    while True:
        _answer(settings, *calls.get())


def _answer(settings: Settings, progress: _PipedProgress, function: str, arguments: tuple[Any, ...]) -> None:
    try:
        context = Context(settings=settings, progress=progress, remote=True)
        progress.reply("returned", pkgutil.resolve_name(function)(context, *arguments))
    except Exception as error:
        problem = problem_of(error)
        problem.detail = redactor(settings)(problem.detail)
        if problem.code == "internal":
            log.exception("fault", function=function)
        progress.reply("raised", problem)


def _listen(pipe: Connection, calls: SimpleQueue[Any]) -> None:
    progress = Progress()
    with suppress(EOFError, OSError):
        while True:
            if (message := pipe.recv()) == CANCEL:
                progress.cancelled.set()
            else:
                progress = _PipedProgress(pipe)
                calls.put((progress, *message))
    os.killpg(0, signal.SIGKILL)

"""One attempt at a job: run it in a child, try again what may pass, and record how it ended."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from relmine.contract.service import JobProgress, Problem
from relmine.errors import UnavailableError
from relmine.service import metrics
from relmine.service.changes import record_success
from relmine.service.child import Child, forkserver_ready
from relmine.service.logs import log
from relmine.service.problems import ProblemError, problem, problem_of, refusal
from relmine.settings import Settings
from relmine.store.blobs import MAX_BYTES
from relmine.store.database import Row, StorageFullError, open_database
from relmine.store.jobs import Claim, Jobs, end_job, stage, to_text
from relmine.store.tables import job_files, jobs

# A job that takes its whole worker down must not go on to take down all the others for ever.
MOST_INTERRUPTIONS = 3
# After a cancel, a search has this long to hand over the best that it has found.
CANCEL_GRACE_SECONDS = 1.2
# Below the API's, so that it answers quickly while jobs use every core.
_NICENESS = 10
_WARMING_UP = "Loading the kernels. After an install they need compiling, which takes up to a minute."


class Stopping(BaseException):
    """The worker is stopping. Not an Exception, so that the queue keeps the job for the next worker."""


@dataclass
class _Ending:
    status: str
    result: str | None = None
    error: Problem | None = None
    files: dict[str, bytes] = field(default_factory=dict)


def run_job(job: str, worker: str, settings: Settings, scratch: Path, stopping: threading.Event) -> None:
    row = _persist(lambda: Jobs(open_database(settings)).claim(job, worker), stopping)
    if row is not None:
        _Attempt(row, settings, scratch, stopping).run()


def _persist[Value](write: Callable[[], Value], stopping: threading.Event) -> Value:
    """Wait out a store that is down or full."""
    pause = 0.0
    while not stopping.wait(pause):
        try:
            return write()
        except UnavailableError as error:
            log.warning("store unavailable", cause=str(error))
            pause = min(2 * pause + 0.25, 5)
    raise Stopping


class _Attempt:
    def __init__(self, row: Row, settings: Settings, scratch: Path, stopping: threading.Event) -> None:
        self._row, self._settings, self._scratch, self._stopping = row, settings, scratch, stopping
        self._database = open_database(settings)
        self._jobs = Jobs(self._database)
        self._claim = Claim(row.id, row.attempts)
        self._log = log.bind(job=row.id, kind=row.kind, attempt=row.attempts)
        self._shown = JobProgress(stage="starting")
        self._cancelled_at: float | None = None

    def run(self) -> None:
        self._log.info("job started")
        try:
            ending = self._work()
        except Stopping:
            with suppress(UnavailableError):
                self._jobs.update(self._claim, status="queued", progress=stage("queued"))
            self._log.info("job requeued")
            raise
        except Exception as error:
            if not isinstance(error, ProblemError):
                self._log.exception("fault")
            ending = _Ending("failed", error=problem_of(error))
        if self._cancelled_at is not None:
            ending.status, ending.error = "cancelled", None
        _persist(lambda: self._record(ending), self._stopping)
        seconds = time.time() - self._row.started_at
        metrics.JOB_SECONDS.labels(self._row.kind, ending.status).observe(seconds)
        cause = {"cause": ending.error.detail} if ending.error else {}
        self._log.info(f"job {ending.status}", seconds=round(seconds, 3), **cause)

    def _work(self) -> _Ending:
        if self._row.cancel_requested:
            return _Ending("cancelled")
        if self._row.interruptions > MOST_INTERRUPTIONS:
            detail = f"Its worker died {self._row.interruptions} times while running it, so it was given up."
            raise refusal(502, "interrupted", detail)
        request = orjson.loads(self._row.request)
        # A load that an earlier attempt finished is not repeated.
        if (load := request.pop("load", None)) and self._row.load is None:
            loaded, _ = self._with_retries(load)
            _persist(lambda: self._jobs.update(self._claim, load=loaded), self._stopping)
        result, files = self._with_retries(request)
        if max([len(result), *map(len, files.values())]) > MAX_BYTES:
            raise refusal(413, "too_large", f"A result or file can take at most {MAX_BYTES >> 20} MB.")
        return _Ending("succeeded", result, files=files)

    def _with_retries(self, request: dict[str, Any]) -> tuple[str, dict[str, bytes]]:
        give_up_at, pause = None, 0.5
        while True:
            try:
                return self._in_child(request)
            except ProblemError as error:
                give_up_at = give_up_at or time.monotonic() + self._settings.retry_seconds
                if error.problem.code != "unavailable" or time.monotonic() >= give_up_at:
                    raise
                self._log.warning("job will be tried again", cause=error.problem.detail)
                waiting = JobProgress(stage="waiting to try again", note=error.problem.detail)
            retry_at = min(time.monotonic() + pause, give_up_at)
            while time.monotonic() < retry_at:
                self._watch(waiting, None)
                time.sleep(0.1)
            pause = min(2 * pause, 10)

    def _in_child(self, request: dict[str, Any]) -> tuple[str, dict[str, bytes]]:
        while not forkserver_ready.is_set():
            self._watch(JobProgress(stage="starting", note=_WARMING_UP), None)
            forkserver_ready.wait(0.1)
        self._watch(JobProgress(stage="starting"), None)
        with closing(Child(self._settings, self._scratch, niceness=_NICENESS)) as child:
            self._log.info("job process started", pid=child.pid)
            try:
                outcome: tuple[str, dict[str, bytes]] = child.call(
                    "relmine.service.work.jobs:run_request",
                    request,
                    self._row.id,
                    seconds=self._row.started_at + self._settings.job_seconds - time.time(),
                    on_tick=lambda: self._watch(child.progress, child),
                )
            finally:
                self._shown = child.progress
        return outcome

    def _watch(self, progress: JobProgress, child: Child | None) -> None:
        """Show the progress, and raise if the work should stop now."""
        if self._stopping.is_set():
            raise Stopping
        # The work goes on while the store is down.
        with suppress(UnavailableError):
            if self._cancelled_at is None and not self._jobs.is_wanted(self._claim):
                self._cancelled_at = time.monotonic()
                if child:
                    child.cancel()
            if progress != self._shown:
                self._jobs.update(self._claim, progress=progress.model_dump_json())
                self._shown = progress
        if self._cancelled_at is not None and (
            child is None or time.monotonic() - self._cancelled_at > CANCEL_GRACE_SECONDS
        ):
            raise refusal(409, "cancelled", "Cancelled.")

    def _record(self, ending: _Ending) -> None:
        try:
            self._write(ending)
        except StorageFullError:
            if ending.result is None:
                raise
            ending.status, ending.result, ending.files = "failed", None, {}
            ending.error = problem(507, "disk_full", "The disk was too full to store the result.")
            self._write(ending)

    def _write(self, ending: _Ending) -> None:
        progress = JobProgress(stage=ending.status, done=1, total=1, seconds=self._shown.seconds)
        with self._database.write() as connection:
            ended = end_job(
                connection,
                self._claim.holds,
                ending.status,
                # A failed job keeps the stage that it failed in.
                progress=(self._shown if ending.error else progress).model_dump_json(),
                result=ending.result,
                size=jobs.c.size + len(ending.result or ""),
                error=ending.error and ending.error.model_dump_json(),
                files=to_text(sorted(ending.files)),
            )
            if not ended:
                return
            for name, data in ending.files.items():
                connection.execute(job_files.insert().values(job=self._row.id, name=name, data=data))
            if self._row.schedule is not None and ending.status == "succeeded":
                record_success(connection, self._row, ending.result or "")

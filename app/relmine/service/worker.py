"""A worker: it runs jobs, fires schedules, takes over from the dead, and removes what has expired."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from relmine.db.connection import keep_alive
from relmine.errors import UnavailableError
from relmine.service.child import start_forkserver
from relmine.service.durable import DurableQueue
from relmine.service.logs import configure_logs, log
from relmine.service.presence import Presence
from relmine.service.problems import problem
from relmine.service.runner import run_job
from relmine.service.scheduler import Scheduler
from relmine.settings import Settings
from relmine.store.database import open_database
from relmine.store.jobs import Jobs

_DAY = 86_400
_REMOVALS_AT_ONCE = 100
_STOP_SECONDS = 5


def work(settings: Settings) -> None:
    """`relmine worker`: run jobs until SIGTERM or Ctrl-C."""
    configure_logs(settings)
    if settings.database_url and not settings.neo4j_uri:
        log.warning("without NEO4J_URI, this worker does not see the graph of a worker with another home")
    stop = stop_requested()
    with Worker(settings).running():
        stop.wait()


def stop_requested() -> threading.Event:
    """From now on, SIGTERM and Ctrl-C set this event and do nothing else."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


class Worker:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = open_database(settings)
        self.jobs = Jobs(self.database)
        self.queue = DurableQueue(self.database)
        self.scheduler = Scheduler(settings, self.queue)
        self.presence = Presence(settings)
        self._resting = threading.Event()
        self._stopping = threading.Event()
        self._attempts: list[threading.Event] = []
        self._patient_until = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """On the way out, its running jobs go back to the queue, and a Neo4j that it alone used stops."""
        timeout, retention = self.settings.worker_timeout_seconds, self.settings.retention_days * _DAY
        with ExitStack() as stack:
            start_forkserver()
            stack.enter_context(keep_alive(self.settings))
            stack.callback(self.presence.leave)
            self.presence.beat()
            self.queue.start(self.presence.id, self.settings.concurrent_jobs, self._run)
            stack.callback(self._stop)
            self._repeat(self.presence.beat, min(timeout / 6, 5))
            self._repeat(self._take_over, min(timeout / 6, 1))
            self._repeat(self._fail_dropped, min(timeout, 30))
            self._repeat(self.scheduler.fire_due, 0.25)
            if retention:
                self._repeat(lambda: self._remove_older(retention), min(max(retention / 2, 0.5), 600))
            log.info("worker started", worker=self.presence.id)
            yield
        log.info("worker stopped", worker=self.presence.id)

    def remove(self, jobs: list[str]) -> None:
        # In this order, a kill between the two leaves a job that can be removed again.
        self.queue.forget(jobs)
        self.jobs.delete(jobs)

    def _run(self, job: str) -> None:
        self._attempts.append(ended := threading.Event())
        try:
            run_job(job, self.presence.id, self.settings, self.presence.scratch, self._stopping)
        finally:
            ended.set()
            self._attempts.remove(ended)

    def _stop(self) -> None:
        self._resting.set()
        self.queue.stop()
        self._stopping.set()
        for ended in list(self._attempts):
            ended.wait(_STOP_SECONDS)

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        def loop() -> None:
            pause = 0.0
            while not self._resting.wait(pause):
                pause = max(seconds, 2)
                try:
                    chore()
                    pause = seconds
                except UnavailableError as error:
                    # Nobody could be heard from while the store was down.
                    self._patient_until = time.monotonic() + self.settings.worker_timeout_seconds + pause
                    log.warning("store unavailable", cause=str(error))
                except Exception:
                    if not self._resting.is_set():
                        log.exception("fault")

        threading.Thread(target=loop, daemon=True).start()

    def _take_over(self) -> None:
        dead = self.presence.bury_neighbours()
        # A worker beats before it takes a job, so in this order a new one cannot seem dead.
        holders = self.queue.holders() - {self.presence.id}
        if holders and time.monotonic() >= self._patient_until:
            dead |= holders - self.presence.alive()
        if dead := dead & holders:
            log.warning("taking over", workers=sorted(dead))
            self.queue.take_back(dead)

    def _fail_dropped(self) -> None:
        """The queue drops a job that was handed out too often. Its record must not wait for ever."""
        self.presence.forget_silent()
        # A job's record ends before it leaves the queue, so in this order a live one cannot seem dropped.
        for job in set(self.jobs.unfinished()) - self.queue.held():
            detail = "It was interrupted too many times, so it was given up."
            self.jobs.fail(job, problem(502, "interrupted", detail).model_dump_json())

    def _remove_older(self, seconds: float) -> None:
        while expired := self.jobs.ended_before(time.time() - seconds, _REMOVALS_AT_ONCE):
            self.remove(list(expired))
            log.info("jobs expired", count=len(expired))

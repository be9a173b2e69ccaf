"""The queue of jobs, on DBOS. No other module knows of it.

Each job is a workflow with the job's id. DBOS hands it to one worker at a time, and hands it out again
when that worker is declared dead. What users see of a job is in the store's own table.
"""

from collections.abc import Callable, Collection, Sequence

import sqlalchemy as sa
from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer

from relmine.store.database import Database, explained

_APPLICATION = "relmine"
_QUEUE = "jobs"
_WORKFLOW = "job"
# Fixed, or the jobs of one release would never be given to the workers of the next.
_VERSION = "1"
# Clean stops count here too. The runner has a lower limit for deaths.
_MOST_RECOVERIES = 25


class DurableQueue:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=_APPLICATION,
            retry_connection_errors=False,
            lazy=True,
        )

    def start(self, worker: str, concurrency: int, run: Callable[[str], None]) -> None:
        """Call `run(job)` in a thread for each job that this worker is given. Once in a process."""

        @DBOS.workflow(name=_WORKFLOW, max_recovery_attempts=_MOST_RECOVERIES)
        def workflow(job: str) -> None:
            run(job)

        DBOS(
            config={
                "name": _APPLICATION,
                "application_version": _VERSION,
                "executor_id": worker,
                "system_database_engine": self._database.engine,
                "system_database_url": self._database.engine.url.render_as_string(hide_password=True),
                "serializer": DBOSPortableJSONSerializer(),
                "use_listen_notify": False,
                "log_level": "WARNING",
            }
        )
        with explained():
            DBOS.launch()
            DBOS.register_queue(
                _QUEUE, worker_concurrency=concurrency, polling_interval_sec=0.1, on_conflict="always_update"
            )

    def stop(self) -> None:
        DBOS.destroy()

    def enqueue(self, connection: sa.Connection, job: str) -> None:
        """In the transaction that records the job, so that there is never one without the other."""
        self._client.enqueue_in_transaction(
            connection,
            {"workflow_name": _WORKFLOW, "queue_name": _QUEUE, "workflow_id": job, "app_version": _VERSION},
            job,
        )

    def holders(self) -> set[str]:
        """The workers that have been given a job and have not finished it."""
        with explained():
            given = self._client.list_workflows(status="PENDING", load_input=False, load_output=False)
        return {workflow.executor_id for workflow in given if workflow.executor_id}

    def take_back(self, workers: Collection[str]) -> None:
        """Put these workers' jobs at the head of the queue again."""
        with explained():
            DBOS.recover_workflows(list(workers))

    def held(self) -> set[str]:
        """The jobs that wait here, or are with a worker."""
        with explained():
            found = self._client.list_workflows(
                status=["ENQUEUED", "PENDING"], load_input=False, load_output=False
            )
        return {workflow.workflow_id for workflow in found}

    def forget(self, jobs: Sequence[str]) -> None:
        with explained():
            self._client.delete_workflows(list(jobs))

"""What `/metrics` shows. Counters are this process's own; gauges come from the store."""

from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import REGISTRY, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from relmine.contract.service import JobKind, JobStatus

REQUESTS = Counter("relmine_http_requests", "Requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("relmine_http_request_seconds", "The time to answer a request.", ["route"])
JOB_SECONDS = Histogram(
    "relmine_job_seconds",
    "The running time of the jobs that this process ended.",
    ["kind", "status"],
    buckets=(0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000),
)


class StoreGauges(Collector):
    def __init__(self, jobs: Mapping[tuple[str, str], int], workers: int, successes: Mapping[str, float]):
        self._jobs, self._workers, self._successes = jobs, workers, successes

    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("relmine_jobs", "Jobs in the store.", labels=["kind", "status"])
        for kind in get_args(JobKind):
            for status in get_args(JobStatus):
                jobs.add_metric([kind, status], self._jobs.get((kind, status), 0))
        yield jobs
        yield GaugeMetricFamily("relmine_workers", "Workers that are alive.", self._workers)
        successes = GaugeMetricFamily(
            "relmine_schedule_last_success_timestamp_seconds",
            "When a schedule's run last succeeded, or 0.",
            labels=["schedule"],
        )
        for name, moment in self._successes.items():
            successes.add_metric([name], moment)
        yield successes


def exposition(store: StoreGauges | None) -> bytes:
    return generate_latest(REGISTRY) + (generate_latest(store) if store else b"")

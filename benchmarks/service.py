"""The service as its clients see it: a whole job, polling under load, cancelling, predicting, and memory.

DATA/movies holds the corpus. It is loaded into a new Neo4j, unless NEO4J_URI names one that holds it already.
"""

import asyncio
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import httpx
import numpy as np
import psutil
import typer

from benchmarks.common import Target, peak_memory, print_targets, timed
from relmine.contract.load import LoadRequest
from relmine.db.managed import ManagedServer
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.settings import Settings
from tests.service.bags import ring_bags
from tests.service.harness import Service, changed, running_service

CLIENTS = 50
POLLING_SECONDS = 10
JOBS = 200
# Too wide to finish, so it keeps every core busy until it is cancelled.
ENDLESS = {"task": "oscars", "max_edges": 3, "max_conditions": 2, "holdout": 0, "time_limit": 600}


def family(service: Service) -> list[psutil.Process]:
    return [service.process, *service.process.children(recursive=True)]


def cpu_seconds(service: Service) -> float:
    """Of its processes, and of their children that have ended."""
    return sum(sum(process.cpu_times()[:4]) for process in family(service))


def whole_job(service: Service) -> Iterator[Target]:
    """Three times, since the first also pays for a Neo4j that has only just started."""
    times, peaks = [], []
    for _ in range(3):
        shutil.rmtree(service.settings.home / "bags", ignore_errors=True)
        before = cpu_seconds(service)
        with peak_memory(service.process.pid) as peak:
            job, seconds = timed(lambda: service.succeeded(task="oscars"))
        assert job["result"]["search"]["complete"]
        times.append(seconds)
        peaks.append(peak.megabytes)
    stages = ", ".join(f"{name} {spent:.1f}" for name, spent in job["progress"]["seconds"].items())
    stages += f"; {cpu_seconds(service) - before:.1f} s of CPU without Neo4j"
    yield Target("oscars job, the first", times[0], "<=", 10, "s")
    yield Target("oscars job, slower of the next two", max(times[1:]), "<=", 10, "s", stages)
    yield Target("its memory", max(peaks), "<=", 1500, "MB", "all of the service's processes, without Neo4j")


async def poll(url: httpx.URL, paths: list[str], pause: float) -> tuple[list[float], int]:
    """The times of all replies, and how many failed. An HTTP library would cost more than the server."""
    times, errors, end = [], 0, time.perf_counter() + POLLING_SECONDS

    async def client(path: str) -> None:
        nonlocal errors
        reader, writer = await asyncio.open_connection(url.host, url.port)
        while (started := time.perf_counter()) < end:
            writer.write(f"GET {path} HTTP/1.1\r\nHost: {url.host}\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            times.append(time.perf_counter() - started)
            errors += not head.startswith(b"HTTP/1.1 200")
            await asyncio.sleep(pause)
        writer.close()

    await asyncio.gather(*(client(paths[number % len(paths)]) for number in range(CLIENTS)))
    return times, errors


def polling(service: Service) -> Iterator[Target]:
    ended, running = service.succeeded(task="oscars")["id"], service.submit(**ENDLESS)
    service.reached(running, "search")
    search = psutil.Process(service.events("job process started")[-1]["pid"])
    for name, pause in (("10 times a second each", 0.1), ("without a pause", 0)):
        search.cpu_percent()
        paths = [f"/v1/jobs/{job}" for job in (running, ended)]
        times, errors = asyncio.run(poll(httpx.URL(service.url), paths, pause))
        note = f"{len(times):,} replies; the search had {search.cpu_percent() / 100:.1f} cores"
        yield Target(
            f"p99 of {CLIENTS} clients, {name}", 1000 * np.quantile(times, 0.99), "<=", 100, "ms", note
        )
        yield Target("their errors", errors, "<=", 0)
    assert service.job(running)["status"] == "running"
    job, seconds = timed(lambda: service.client.post(f"/v1/jobs/{running}/cancel").json())
    kept = len(job["result"]["structures"]) if job["result"] else 0
    yield Target("cancelling that search", seconds, "<=", 2, "s", f"{kept} structures kept")


def predicting(service: Service) -> Iterator[Target]:
    service.succeeded("train", task="oscars", name="oscars")
    later = service.succeeded("predict", model="oscars", params={"first_year": 2001, "last_year": 2001})
    films = [one["id"] for one in later["result"]["predictions"]][::3][:101]

    def predict(film: str) -> float:
        reply, seconds = timed(lambda: service.client.post("/v1/models/oscars/predict", json={"ids": [film]}))
        assert reply.raise_for_status().json()["scored"] == 1
        return 1000 * seconds

    first, *times = map(predict, films)
    note = f"{len(times)} films; p95 {np.quantile(times, 0.95):.0f} ms; the first call took {first:,.0f} ms"
    yield Target("one prediction by id, median", np.median(times), "<=", 50, "ms", note)


def memory(service: Service) -> Iterator[Target]:
    def after(jobs: int) -> tuple[float, int]:
        for _ in range(jobs):
            job = service.succeeded(bagset="rings", test="none")["id"]
            service.client.get(f"/v1/jobs/{job}/report").raise_for_status()
        return sum(one.memory_info().rss for one in family(service)) / 2**20, service.process.num_fds()

    service.client.post("/v1/bagsets", json={"name": "rings", "bags": ring_bags()}).raise_for_status()
    megabytes, files = after(20)
    (megabytes_after, files_after), seconds = timed(lambda: after(JOBS))
    note = (
        f"{megabytes:.0f} to {megabytes_after:.0f} MB, {files} to {files_after} open files; "
        f"{seconds / JOBS:.2f} s for a job and its report"
    )
    yield Target(f"memory after {JOBS} more jobs", megabytes_after / megabytes, "<=", 1.05, "x", note)


PARTS = {part.__name__: part for part in (whole_job, polling, predicting, memory)}


def main(data: Path, only: Annotated[list[str] | None, typer.Option(help=", ".join(PARTS))] = None) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = Settings(home=folder / "home", api_key=None, database_url=None)
        if settings.neo4j_uri is None:
            graph = changed(settings, home=folder / "graph")
            stack.callback((server := ManagedServer(graph)).stop)
            run(LoadRequest(source="imdb", folder=str(data / "movies")), Context(graph))
            login = server.start()
            settings = changed(settings, neo4j_uri=login.uri, neo4j_password=login.password)
        service = stack.enter_context(running_service(settings))
        # Kernels are compiled once after an install, which is no part of any figure here.
        service.client.post("/v1/bagsets", json={"name": "warm", "bags": ring_bags()}).raise_for_status()
        service.succeeded(bagset="warm")
        print_targets([target for name in only or PARTS for target in PARTS[name](service)])


if __name__ == "__main__":
    typer.run(main)

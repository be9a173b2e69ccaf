"""Every step through every interface, on a corpus and on a generated world ten times its size.

DATA/movies holds the corpus, in IMDb's formats. Each interface starts from an empty home.
"""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from rich.console import Console
from rich.table import Table

import relmine
from benchmarks.common import Target, peak_memory, print_targets, timed
from relmine.db.managed import ManagedServer
from relmine.demo.world import generate
from relmine.settings import Settings
from tests.service.harness import environment, running_service

CORPUS_FILMS = 63_249
# The generator spreads films evenly, so these years put 200,000 of them in the mined ones.
WORLD_YEARS = {"first_year": 1922, "last_year": 2019}
OSCARS = {"task": "oscars"}


class Step(NamedTuple):
    kind: str
    request: dict[str, Any]
    report: bool = False


class Cost(NamedTuple):
    seconds: float
    megabytes: float


# Runs a step and returns its result. It comes with the id of the process whose memory counts.
Runner = tuple[Callable[[Step], dict[str, Any]], int]


def steps(folder: Path) -> dict[str, Step]:
    """No job only extracts, so that step mines the smallest space. Later steps find its cache."""
    return {
        "load": Step("load", {"source": "imdb", "folder": str(folder)}),
        "extract": Step("mine", OSCARS | {"max_edges": 0, "max_conditions": 0, "max_parts": 1}),
        "mine": Step("mine", OSCARS),
        "report": Step("mine", OSCARS, report=True),
        "evaluate": Step("evaluate", OSCARS | {"test_from": "1993"}),
        "train": Step("train", OSCARS | {"name": "timed"}),
        "predict": Step("predict", {"model": "timed", "params": {"first_year": 2001, "last_year": 2005}}),
    }


@contextmanager
def through_rest(settings: Settings) -> Iterator[Runner]:
    def run(step: Step) -> dict[str, Any]:
        job = {"id": service.submit(step.kind, **step.request), "status": "queued"}
        while job["status"] in ("queued", "running"):
            job = service.ended(job["id"])
        assert job["status"] == "succeeded", job["error"]
        if step.report:
            service.client.get(f"/v1/jobs/{job['id']}/report").raise_for_status()
        return job["result"]

    with running_service(settings) as service:
        yield run, service.process.pid


@contextmanager
def through_cli(settings: Settings) -> Iterator[Runner]:
    def run(step: Step) -> dict[str, Any]:
        arguments = ["--report", str(settings.home / "report.html")] if step.report else []
        for name, value in step.request.items():
            if name in ("source", "folder", "model"):
                arguments.append(value)
            elif name == "params":
                arguments += [f"--param={key}={each}" for key, each in value.items()]
            else:
                arguments.append(f"--{name.replace('_', '-')}={value}")
        command = [sys.executable, "-m", "relmine", step.kind, "--json", *arguments]
        done = subprocess.run(command, env=environment(settings), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    yield run, os.getpid()


def _call(step: Step, home: Path) -> dict[str, Any]:
    result = getattr(relmine, "load_tables" if step.kind == "load" else step.kind)(**step.request)
    if step.report:
        result.save_report(home / "report.html")
    return result.model_dump()


def _enter(variables: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)


@contextmanager
def through_python(settings: Settings) -> Iterator[Runner]:
    """One interpreter takes all the steps, as a notebook would."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, _enter, (environment(settings),)) as python:
        yield (
            lambda step: python.submit(_call, step, settings.home).result(),
            python.submit(os.getpid).result(),
        )


INTERFACES = {"REST": through_rest, "CLI": through_cli, "Python": through_python}


def measure(interface: str, folder: Path, scratch: Path) -> dict[str, Cost]:
    settings, costs = Settings(home=scratch / "home", data_dir=folder, neo4j_uri=None), {}
    server = ManagedServer(settings)
    try:
        with INTERFACES[interface](settings) as (run, pid):
            for name, step in steps(folder).items():
                with peak_memory(pid, without="java") as peak:
                    result, seconds = timed(partial(run, step))
                costs[name] = Cost(seconds, peak.megabytes)
                assert (result.get("search") or {}).get("complete", True), f"{name} was cut short"
                size = sum(result["bags"].values()) if step.kind == "mine" else None
                note = f", {size:,} bags searched" if size else ""
                print(f"{folder.name}, {interface}, {name}: {seconds:.1f} s, {peak.megabytes:.0f} MB{note}")
                server.start()
    finally:
        server.stop()
        shutil.rmtree(settings.home)
    return costs


def print_costs(title: str, costs: dict[str, dict[str, Cost]]) -> None:
    table = Table(title, *costs, box=None)
    for step in next(iter(costs.values())):
        table.add_row(step, *("{:.1f} s, {:,.0f} MB".format(*each[step]) for each in costs.values()))
    Console(width=160).print(table)


def growth(corpus: dict[str, dict[str, Cost]], world: dict[str, dict[str, Cost]]) -> Iterator[Target]:
    """Each step's worst interface."""
    for step in next(iter(corpus.values())):
        for index, what in enumerate(("time", "memory")):
            ratio, worst = max((world[way][step][index] / corpus[way][step][index], way) for way in world)
            yield Target(f"{step}: growth of {what}", ratio, "<=", 12, "x", worst)
    most = max(costs[step].megabytes for costs in world.values() for step in ("extract", "mine"))
    yield Target("mine the large world: memory", most, "<=", 4096, "MB")


def main(
    data: Path,
    through: Annotated[list[str], typer.Option(help="The interfaces to time.")] = list(INTERFACES),  # noqa: B006
    times: Annotated[float, typer.Option(help="The world's size against the corpus. 0 leaves it out.")] = 10,
) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        corpus = {way: measure(way, data.resolve() / "movies", scratch) for way in through}
        print_costs("corpus", corpus)
        if times:
            generate(folder := scratch / "world", films=round(CORPUS_FILMS * times), **WORLD_YEARS)
            world = {way: measure(way, folder, scratch) for way in through}
            print_costs("world", world)
            print_targets(growth(corpus, world))


if __name__ == "__main__":
    typer.run(main)

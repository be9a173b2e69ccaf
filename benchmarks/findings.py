"""Can the default findings be trusted, and what does judging them cost?

    uv run --group benchmarks python -m benchmarks.findings DATA_FOLDER [SECTION...]

The sections are confirmed, distinct, movies, producers, commands and scale. By default all of them run.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import relmine
from benchmarks.common import Target, peak_memory, print_targets, timed
from benchmarks.planted import customers, found_in_simplest_form, mine_bags, molecules, shuffle_labels
from relmine.bags.bagset import BagSet
from relmine.contract.load import LoadRequest
from relmine.contract.mine import MineRequest, MineResult
from relmine.db.managed import ManagedServer
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.search.engine import load_kernels
from relmine.settings import Settings

SHUFFLED_RUNS = 200
PLANTED_RUNS = 20
TASKS = ("oscars", "opening-weekend", "acclaimed")


def confirmed(_: Path) -> Iterator[Target]:
    """A smaller space than the default keeps 400 runs quick. Neither test depends on the space."""
    for test, count in ("hold-out", 400), ("permutation", 60):
        bags, _ = molecules(count, seed=0)
        space = {"max_edges": 2, "max_parts": 1, "threads": 1}
        results = (mine_bags(shuffle_labels(bags, n), seed=n, **space) for n in range(SHUFFLED_RUNS))
        marked = sum(any(finding.significant for finding in result.structures) for result in results)
        yield Target(f"shuffled runs of {SHUFFLED_RUNS} with anything significant, {test}", marked, "<=", 17)


def distinct(_: Path) -> Iterator[Target]:
    for generate in customers, molecules:
        found = 0
        for seed in range(100, 100 + PLANTED_RUNS):
            bags, planted = generate(1200, seed)
            found += all(found_in_simplest_form(mine_bags(bags), bags, planted))
        name = f"{generate.__name__}: runs with all three planted in the top five, in simplest form"
        yield Target(name, found, ">=", PLANTED_RUNS)


def _leaks(result: MineResult) -> list[str]:
    return [warning.message for warning in result.warnings if warning.code.startswith("leak")]


def movies(data: Path) -> Iterator[Target]:
    with _corpus(data / "movies") as mine:
        for task in TASKS:
            result, seconds = timed(lambda task=task: mine(task=task))
            held_up = sum(bool(finding.significant) for finding in result.structures)
            note = f"{held_up} of {len(result.structures)} significant; complete {result.search.complete}"
            yield Target(f"{task}: from Neo4j to findings", seconds, "<=", 10, "s", note)
            yield Target(f"{task}: leak warnings", len(_leaks(result)), "<=", 0)
        best = mine(task="oscars", holdout=0).structures[0]
        yield Target("oscars, all bags: chi2 of the first finding", best.chi2, ">=", 1287.6)


def producers(data: Path) -> Iterator[Target]:
    with _corpus(data / "movies", data / "movies" / "with-producers") as mine:
        for exclude, op, limit in ([], ">=", 1), (["PRODUCED"], "<=", 0):
            leaks = _leaks(mine(task="oscars", exclude=exclude, max_parts=1))
            yield Target(f"with producers, excluding {exclude}: leak warnings", len(leaks), op, limit)
            print(*leaks, sep="\n")


@contextmanager
def _corpus(*folders: Path):
    """A function that mines a Neo4j of its own. A later folder's files replace an earlier one's."""
    with TemporaryDirectory() as scratch:
        (tables := Path(scratch, "tables")).mkdir()
        for name, file in {file.name: file for one in folders for file in one.glob("*.*")}.items():
            (tables / name).symlink_to(file.resolve())
        settings = Settings(home=Path(scratch, "home"), neo4j_uri=None)
        server = ManagedServer(settings)
        try:
            run(LoadRequest(folder=str(tables)), Context(settings))
            server.start()
            yield lambda **options: run(MineRequest(**options), Context(settings))
        finally:
            server.stop()


def commands(data: Path) -> Iterator[Target]:
    command = [sys.executable, "-m", relmine.__name__]
    for name, arguments, limit in (
        ("relmine --help", ["--help"], 0.3),
        ("relmine mine --bags MUTAG", ["mine", "--bags", str(data / "graphs" / "MUTAG")], 2),
    ):
        _, seconds = timed(
            lambda a=arguments: subprocess.run(command + a, capture_output=True, check=True), 4
        )
        yield Target(name, seconds, "<=", limit, "s")
    endless = ["mine", "--bags", str(data / "graphs" / "NCI1"), "--max-edges", "12", "--json"]
    with subprocess.Popen(command + endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stderr.readline()  # the first line of progress
        process.send_signal(signal.SIGINT)
        (output, _), seconds = timed(process.communicate)
    result = MineResult.model_validate_json(output)
    note = f"{result.search.reason}, with {len(result.structures)} structures"
    yield Target("from Ctrl-C to the best so far, on NCI1", seconds, "<=", 1, "s", note)


def scale(_: Path) -> Iterator[Target]:
    """Copies of the same bags, so that only their number changes."""
    bags, _ = customers(2000, seed=0)
    seconds = []
    for copies in 10, 100:
        many = _repeated(bags, copies)
        started = time.process_time()
        with peak_memory() as peak:
            mine_bags(many)
        seconds.append(time.process_time() - started)
    note = "{:.1f} s against {:.1f} s".format(*seconds[::-1])
    yield Target("CPU time of 200,000 bags over that of 20,000", seconds[1] / seconds[0], "<=", 12, "x", note)
    yield Target("memory for 200,000 bags", peak.megabytes, "<=", 4096, "MB")


def _repeated(bags: BagSet, copies: int) -> BagSet:
    def offsets(starts):
        return np.append(0, np.tile(np.diff(starts), copies).cumsum())

    def nodes(numbers):
        return (numbers + len(bags.node_types) * np.arange(copies, dtype=np.int32)[:, None]).ravel()

    return replace(
        bags,
        ids=list(range(copies * len(bags))),
        **{name: np.tile(getattr(bags, name), copies) for name in ("labels", "node_types", "edge_types")},
        **{name: offsets(getattr(bags, name)) for name in ("bag_graphs", "graph_nodes", "graph_edges")},
        **{name: nodes(getattr(bags, name)) for name in ("sources", "targets", "roots")},
        node_columns={
            name: replace(column, owners=nodes(column.owners), values=np.tile(column.values, copies))
            for name, column in bags.node_columns.items()
        },
    )


SECTIONS = {
    section.__name__: section for section in (confirmed, distinct, movies, producers, commands, scale)
}

if __name__ == "__main__":
    load_kernels()
    for section in sys.argv[2:] or SECTIONS:
        print_targets(SECTIONS[section](Path(sys.argv[1])))

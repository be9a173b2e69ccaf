"""Can the default findings be trusted, and what does judging them cost?

    uv run --group benchmarks python -m benchmarks.findings DATA_FOLDER [SECTION...]

The sections are confirmed, distinct, movies, producers and commands. By default all of them run.
"""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import relmine
from benchmarks.common import Target, print_targets, timed
from benchmarks.extract import loaded
from benchmarks.planted import customers, found_in_simplest_form, mine_bags, molecules, shuffle_labels
from relmine.contract.mine import MineRequest, MineResult
from relmine.pipeline.run import run
from relmine.search.engine import load_kernels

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
def _corpus(folder: Path, replacements: Path | None = None):
    """A function that mines the folder's tables. With replacements for some, it loads a server of its own."""
    with TemporaryDirectory() as tables:
        for name, file in {
            file.name: file for one in (folder, replacements or folder) for file in one.glob("*.*")
        }.items():
            Path(tables, name).symlink_to(file.resolve())
        with loaded(Path(tables), own_server=bool(replacements)) as context:
            yield lambda **options: run(MineRequest(**options), context)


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


SECTIONS = {section.__name__: section for section in (confirmed, distinct, movies, producers, commands)}

if __name__ == "__main__":
    load_kernels()
    for section in sys.argv[2:] or SECTIONS:
        print_targets(SECTIONS[section](Path(sys.argv[1])))

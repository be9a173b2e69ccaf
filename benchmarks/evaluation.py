"""How long evaluation and diverse density take, and how that grows with the number of bags.

`movies` times 400 films, and runs the shuffled control on them. With NEO4J_URI it reads that server, which
must hold the corpus, and otherwise loads one of its own. `growth` needs no data.
"""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Annotated, Any

import numpy as np
import psutil
import typer

from benchmarks.common import Target, peak_memory, print_targets
from benchmarks.extract import loaded
from benchmarks.planted import customers
from relmine.bags.binary import read_binary, write_binary
from relmine.contract.evaluate import EvaluateRequest
from relmine.contract.mine import MineRequest
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

FILMS = {"task": "opening-weekend", "balance": 200}
CONTROL_SEEDS = 3
SIZES = 20_000, 200_000
GROWING = {
    "TOP and OR": {"methods": ["top", "or"]},
    "dd": {"methods": ["dd"]},
    "kNN among 100 bags": {"methods": ["knn"], "knn_bags": 100},
}


def cpu_timed(request: Any, context: Context) -> tuple[Any, float]:
    started = time.process_time()
    return run(request, context), time.process_time() - started


def movies(context: Context) -> Iterator[Target]:
    paper_methods = ["top", "or", "dd", "knn"]
    # This also loads the kernels, and leaves the bags in the cache.
    run(EvaluateRequest(**FILMS | {"balance": 20}, methods=paper_methods, folds=2), context)
    for methods, limit in (["top", "or"], 10), (["top", "or", "knn"], 60):
        result, cpu = cpu_timed(EvaluateRequest(**FILMS, methods=methods), context)
        name = f"400 films, 10 folds of {', '.join(methods)}"
        yield Target(name, result.seconds, "<=", limit, "s", f"{cpu:.1f} s of CPU")
    result, cpu = cpu_timed(MineRequest(**FILMS, score="dd", holdout=0), context)
    assert result.search.complete
    yield Target("400 films, mine --score dd", result.search.seconds, "<=", 30, "s", f"{cpu:.1f} s of CPU")

    control = {"methods": [*paper_methods, "model"], "folds": 3, "shuffle_labels": True}
    results = [run(EvaluateRequest(**FILMS, **control, seed=seed), context) for seed in range(CONTROL_SEEDS)]
    for method in control["methods"]:
        accuracy = 100 * mean(result.methods[method].accuracy for result in results)
        # Three standard errors over the 1,200 predictions.
        yield Target(
            f"shuffled, {method}: from chance", abs(accuracy - 50), "<=", 4.3, "%", f"{accuracy:.1f}%"
        )


def cost(file: Path, options: dict[str, Any]) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and the megabytes of the bags and their evaluation."""
    request = EvaluateRequest(holdout=0.2, time_limit=600, **options)
    run(request, Context(bags=customers(100, 0)[0]))
    before = psutil.Process().memory_info().rss / 2**20
    with peak_memory() as peak, file.open("rb") as stream:
        result, cpu = cpu_timed(request, Context(bags=read_binary(stream)))
    assert all(method.complete for method in result.methods.values())
    return result.seconds, cpu, peak.megabytes - before


def growth() -> Iterator[Target]:
    bags = customers(SIZES[-1], 0)[0]
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        files = [Path(folder, f"{size}.npz") for size in SIZES]
        for size, file in zip(SIZES, files, strict=True):
            with file.open("wb") as stream:
                write_binary(bags.take(np.arange(size)), stream)
        for name, options in GROWING.items():
            small, large = (fresh.submit(cost, file, options).result() for file in files)
            for what, unit, less, more in zip(
                ("time", "CPU", "memory"), ("s", "s", "MB"), small, large, strict=True
            ):
                note = f"{less:,.1f} to {more:,.1f} {unit}"
                yield Target(f"{name}, 10 times the bags: {what}", more / less, "<=", 12, "times", note)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds movies/.")],
    parts: Annotated[list[str] | None, typer.Argument(help="movies, growth, or by default both.")] = None,
) -> None:
    if unknown := set(parts := parts or ["movies", "growth"]) - {"movies", "growth"}:
        raise typer.BadParameter(f"There is no part {unknown.pop()!r}.")
    if "movies" in parts:
        with loaded(data / "movies") as context:
            print_targets(movies(context))
    if "growth" in parts:
        print_targets(growth())


if __name__ == "__main__":
    typer.run(main)

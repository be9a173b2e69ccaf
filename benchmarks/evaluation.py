"""How long evaluation and diverse density take on 400 films, and with --control, what shuffled labels give.

With NEO4J_URI it reads that server, which must hold the corpus. Otherwise it loads one of its own.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Annotated, Any

import typer

from benchmarks.common import Target, print_targets
from benchmarks.extract import loaded
from relmine.contract.evaluate import EvaluateRequest
from relmine.contract.mine import MineRequest
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

FILMS = {"task": "opening-weekend", "balance": 200}
CONTROL_SEEDS = 3
PAPER_METHODS = ["top", "or", "dd", "knn"]


def cpu_timed(request: Any, context: Context) -> tuple[Any, float]:
    started = time.process_time()
    return run(request, context), time.process_time() - started


def speed(context: Context) -> Iterator[Target]:
    # This also loads the kernels, and leaves the bags in the cache.
    run(EvaluateRequest(**FILMS | {"balance": 20}, methods=PAPER_METHODS, folds=2), context)
    for methods, limit in (["top", "or"], 10), (["top", "or", "knn"], 60):
        result, cpu = cpu_timed(EvaluateRequest(**FILMS, methods=methods), context)
        name = f"400 films, 10 folds of {', '.join(methods)}"
        yield Target(name, result.seconds, "<=", limit, "s", f"{cpu:.1f} s of CPU")
    result, cpu = cpu_timed(MineRequest(**FILMS, score="dd", holdout=0), context)
    assert result.search.complete
    yield Target("400 films, mine --score dd", result.search.seconds, "<=", 30, "s", f"{cpu:.1f} s of CPU")


def shuffled(context: Context) -> Iterator[Target]:
    control = {"methods": [*PAPER_METHODS, "model"], "folds": 3, "shuffle_labels": True}
    results = [run(EvaluateRequest(**FILMS, **control, seed=seed), context) for seed in range(CONTROL_SEEDS)]
    for method in control["methods"]:
        accuracy = 100 * mean(result.methods[method].accuracy for result in results)
        # Three standard errors over the 1,200 predictions.
        yield Target(
            f"shuffled, {method}: from chance", abs(accuracy - 50), "<=", 4.3, "%", f"{accuracy:.1f}%"
        )


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds movies/.")], control: bool = False
) -> None:
    with loaded(data / "movies") as context:
        print_targets(shuffled(context) if control else speed(context))


if __name__ == "__main__":
    typer.run(main)

"""The model's accuracy beside each baseline, through `evaluate` with default options.

Name rows to run only those. With NEO4J_URI it reads that server, which must hold the corpus. Otherwise the
movie rows load a server of their own.
"""

import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.common import Target, print_targets
from benchmarks.extract import loaded
from relmine.contract.evaluate import EvaluateRequest, EvaluateResult
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

# Task: the baseline's AUROC and average precision, and then the targets.
FORWARD = {"oscars": (0.904, 0.189, 0.925, 0.22), "opening-weekend": (0.959, 0.899, 0.965, 0.91)}
# Row: its source, its number of seeds, the baseline's accuracy and the target.
FOLDED = {
    "oscars": ({"task": "oscars", "balance": 155}, 5, 88.5, 90),
    "opening-weekend": ({"task": "opening-weekend", "balance": 200}, 5, 80.2, 82),
    "musk1": ({"bags": "musk/musk1.csv"}, 3, 84.9, 88),
    "musk2": ({"bags": "musk/musk2.csv"}, 3, 86.9, 88),
    "nci1": ({"bags": "graphs/NCI1"}, 1, 84.6, 85),
    "mutagenicity": ({"bags": "graphs/Mutagenicity"}, 1, 82.9, 84),
}
ROWS = ["forward", *FOLDED]


def evaluated(context: Context, **options: Any) -> EvaluateResult:
    result: EvaluateResult = run(EvaluateRequest(methods=["model"], **options), context)
    if not result.methods["model"].complete:
        print(f"A search was cut short: {options}")
    return result


def forward(context: Context) -> Iterator[Target]:
    for task, (auroc, precision, least_auroc, least_precision) in FORWARD.items():
        result = evaluated(context, task=task, params={"last_year": 2019}, test_from=2001)
        model, name = result.methods["model"], f"{task}, tested on 2001-2019"
        yield Target(f"{name}: AUROC", model.auroc, ">=", least_auroc, note=f"baseline {auroc}")
        yield Target(
            f"{name}: average precision",
            model.average_precision,
            ">=",
            least_precision,
            note=f"baseline {precision}",
        )
        yield Target(f"{name}: time", result.seconds, "<=", 60, "s")


def folded(row: str, data: Path, context: Context, first_seed: int) -> Iterator[Target]:
    source, seeds, baseline, target = FOLDED[row]
    if "bags" in source:
        source = {"bags": str(data / source["bags"])}
    results = [evaluated(context, **source, seed=first_seed + seed) for seed in range(seeds)]
    accuracies = [100 * result.methods["model"].accuracy for result in results]
    note = (
        f"baseline {baseline}; by seed {', '.join(f'{one:.1f}' for one in accuracies)}; "
        f"{sum(result.seconds for result in results):.0f} s"
    )
    yield Target(f"{row}, 10-fold accuracy", statistics.mean(accuracies), ">=", target, "%", note)


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds movies/, musk/ and graphs/.")],
    rows: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(ROWS)}.")] = None,
    first_seed: int = 0,
) -> None:
    if unknown := set(rows := rows or ROWS) - set(ROWS):
        raise typer.BadParameter(f"There is no row {unknown.pop()!r}.")
    with ExitStack() as stack:
        movies = {"forward", *FORWARD} & set(rows)
        context = stack.enter_context(loaded(data / "movies")) if movies else Context()
        for row in rows:
            print_targets(forward(context) if row == "forward" else folded(row, data, context, first_seed))


if __name__ == "__main__":
    typer.run(main)

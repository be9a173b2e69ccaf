"""The experiments of McGovern and Jensen (2003), beside the figures that they published.

Name experiments to run only those. With NEO4J_URI it reads that server, which must hold the corpus. Otherwise
the movie experiments load a server of their own.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.clique import clique_task, is_within
from benchmarks.common import Target, print_targets
from benchmarks.described import print_described
from benchmarks.extract import loaded
from relmine.bags.builder import from_networkx
from relmine.bags.schema import RECORD_ATTRIBUTES
from relmine.contract.evaluate import EvaluateRequest, MethodResult
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

CLIQUE_SEEDS, MOVIE_SEEDS, MUSK_SEEDS = 20, 5, 3
EXPERIMENTS = ["clique", "opening-weekend", "oscars", "described", "musk"]


@dataclass(frozen=True)
class Row:
    name: str
    method: str
    published: float | None = None
    target: float | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


def knn(k: int, published: float | None = None) -> Row:
    return Row(f"kNN, k = {k}", "knn", published, options={"k": k})


def without_records(method: str) -> Row:
    return Row(f"{method.upper()}, no track records", method, options={"exclude": list(RECORD_ATTRIBUTES)})


CLIQUE = {
    "listed": [Row("TOP", "top", 100, 98), Row("Diverse density", "dd", 85, 85), knn(4, 80), knn(20, 70)],
    "large": [Row("TOP", "top", 100, 98), Row("Diverse density", "dd", 92.5, 92.5), knn(3, 70), knn(10, 50)],
}
_BEYOND_THE_PAPER = [Row("Diverse density", "dd"), without_records("top"), without_records("or")]
# Task: the films of each class, and the rows.
MOVIES = {
    "opening-weekend": (
        200,
        [Row("TOP", "top", 69.2, 76), Row("OR", "or", 70.1), knn(1, 61), knn(10, 53.6), *_BEYOND_THE_PAPER],
    ),
    "oscars": (
        155,
        [Row("TOP", "top", 93, 80), Row("OR", "or", 77), knn(5, 49.7), knn(10, 50.7), *_BEYOND_THE_PAPER],
    ),
}
MUSK = [Row("TOP", "top"), Row("OR", "or"), Row("Diverse density", "dd"), knn(5)]

# For each row, by name, its result with each seed.
Results = dict[str, list[MethodResult]]


def measure(rows: Sequence[Row], contexts: Sequence[Context], **source: Any) -> Results:
    """A context's position is its seed. Rows with the same options share one 10-fold evaluation."""
    results: Results = {row.name: [] for row in rows}
    for seed, context in enumerate(contexts):
        for row in rows:
            if len(results[row.name]) == seed:
                alike = [other for other in rows if other.options == row.options]
                methods = [other.method for other in alike]
                request = EvaluateRequest(methods=methods, seed=seed, **source, **row.options)
                evaluated = run(request, context).methods
                for other in alike:
                    results[other.name].append(evaluated[other.method])
    return results


def report(title: str, rows: Sequence[Row], results: Results, plot: Path) -> Iterator[Target]:
    print(f"\n{title}\n\n| Method | Paper | Accuracy | At 0.5 | AUROC |\n| --- | --- | --- | --- | --- |")
    for row in rows:
        seeds = results[row.name]
        accuracies = [100 * one.accuracy for one in seeds]
        cells = [
            row.name + ("" if all(one.complete for one in seeds) else " (cut short)"),
            "" if row.published is None else f"{row.published:g}",
            f"{mean(accuracies):.1f} ± {stdev(accuracies):.1f}",
            f"{100 * mean(one.accuracy_at_half for one in seeds):.1f}",
            f"{mean(one.auroc for one in seeds):.3f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)
        if row.target is not None:
            yield Target(f"{title}: {row.name}", round(mean(accuracies), 9), ">=", row.target, "%")
    plot_roc(title, results, plot)


def plot_roc(title: str, results: Results, file: Path) -> None:
    """Each curve is the mean over the seeds."""
    figure = Figure(figsize=(4.2, 4.2), layout="constrained")
    axes = figure.subplots()
    rates = np.linspace(0, 1, 101)
    axes.plot([0, 1], [0, 1], ":", color="grey", linewidth=1)
    for number, (name, seeds) in enumerate(results.items()):
        curve = np.mean([np.interp(rates, *np.transpose(one.roc)) for one in seeds], axis=0)
        axes.plot(np.r_[0, rates], np.r_[0, curve], label=name, linestyle=("-", "--", "-.")[number % 3])
    axes.set(title=title, xlabel="False positive rate", ylabel="True positive rate")
    axes.legend(loc="lower right", fontsize="small")
    file.parent.mkdir(parents=True, exist_ok=True)
    # So that the same curves give the same file.
    with rc_context({"svg.hashsalt": "roc", "svg.fonttype": "none"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})


def clique(plots: Path) -> Iterator[Target]:
    for form, rows in CLIQUE.items():
        title = {"listed": "Clique, listed instances", "large": "Clique, one large graph"}[form]
        tasks = [clique_task(seed, listed=form == "listed") for seed in range(CLIQUE_SEEDS)]
        results = measure(rows, [Context(bags=from_networkx(bags, labels)) for _, bags, labels in tasks])
        yield from report(title, rows, results, plots / f"clique-{form}.svg")
        found = [
            is_within(fold.structure.parts, target) and not fold.structure.table.fp + fold.structure.table.fn
            for (target, *_), top in zip(tasks, results["TOP"], strict=True)
            for fold in top.folds
        ]
        name = f"{title}: folds where TOP is the clique, or a part that separates the training bags"
        yield Target(name, sum(found), ">=", len(found))


def movies(task: str, context: Context, plots: Path) -> Iterator[Target]:
    films, rows = MOVIES[task]
    results = measure(rows, [context] * MOVIE_SEEDS, task=task, balance=films)
    yield from report(f"{task}, {films} + {films} films", rows, results, plots / f"{task}.svg")


def musk(data: Path, plots: Path) -> Iterator[Target]:
    for name in ("musk1", "musk2"):
        results = measure(MUSK, [Context()] * MUSK_SEEDS, bags=str(data / "musk" / f"{name}.csv"))
        yield from report(name.upper(), MUSK, results, plots / f"{name}.svg")


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds movies/ and musk/.")],
    names: Annotated[list[str] | None, typer.Argument(help=f"Any of {', '.join(EXPERIMENTS)}.")] = None,
    plots: Annotated[Path, typer.Option(help="The folder for the ROC plots.")] = Path("docs/roc"),
) -> None:
    if unknown := set(names := names or EXPERIMENTS) - set(EXPERIMENTS):
        raise typer.BadParameter(f"There is no experiment {unknown.pop()!r}.")
    targets: list[Target] = []
    if "clique" in names:
        targets += clique(plots)
    if "musk" in names:
        targets += musk(data, plots)
    if {"described", *MOVIES} & set(names):
        with loaded(data / "movies") as context:
            for task in MOVIES:
                if task in names:
                    targets += movies(task, context, plots)
            if "described" in names:
                print_described(context)
    if targets:
        print_targets(targets)


if __name__ == "__main__":
    typer.run(main)

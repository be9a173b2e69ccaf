"""`relmine evaluate`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relmine.cli._options import (
    SEARCH,
    SOURCE,
    JsonFlag,
    Options,
    ReportOption,
    build_request,
    option,
    read_structures,
    with_options,
)
from relmine.cli._output import check_writable, print_json, print_warnings, printable, write_text
from relmine.cli._progress import terminal_progress

if TYPE_CHECKING:
    from relmine.contract.evaluate import EvaluateResult

EVALUATION = {
    "methods": option(list[str], "--methods", "top,or,dd,knn,model", "The methods to compare (top,or)."),
    "folds": option(int, "--folds", "N", "Stratified folds (10)."),
    "test_from": option(str, "--test-from", "TIME", "Train before this year, date or time; test from it."),
    "holdout": option(float, "--holdout", "FRACTION", "Test once, on this share: the latest, if dated."),
    "k": option(int, "--k", "K", "How many neighbours knn consults (5)."),
    "knn_bags": option(int, "--knn-bags", "N", "The most training bags in which knn looks (1000)."),
    "learner": option(str, "--learner", "NAME", "The learner of the method model (auto)."),
    "shuffle_labels": option(bool, "--shuffle-labels", None, "A control: every method should sit at chance."),
}

_COLUMNS = {
    "Accuracy": "{0.accuracy:.1%}",
    "At 0.5": "{0.accuracy_at_half:.1%}",
    "Balanced": "{0.balanced_accuracy:.1%}",
    "AUROC": "{0.auroc:.3f}",
    "Avg precision": "{0.average_precision:.3f}",
}


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


@with_options(SOURCE, SEARCH, EVALUATION)
def evaluate(
    options: Options,
    structures: Annotated[
        Path | None,
        typer.Option(metavar="F.json", help="Let top and or use these structures, and not search."),
    ] = None,
    as_json: JsonFlag = False,
    report: ReportOption = None,
    csv: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write each test bag's scores.")] = None,
) -> None:
    """Measure how well each method predicts bags that it has not seen."""
    from relmine.contract.evaluate import SCORES_FILE, EvaluateRequest

    if "methods" in options:
        options["methods"] = " ".join(options["methods"]).lower().replace(",", " ").split()
    request = build_request(EvaluateRequest, options, structures=structures and read_structures(structures))
    check_writable(report, csv)
    with terminal_progress() as progress:
        from relmine.pipeline.context import Context
        from relmine.pipeline.run import run

        result = run(request, context := Context(progress=progress))
    if csv:
        write_text(csv, context.artifacts[SCORES_FILE].decode())
    if as_json:
        print_json(result)
    else:
        print(_as_text(result))
    print_warnings(result.warnings)
    if report:
        from relmine.report.page import render_report

        write_text(report, render_report(result))


def _as_text(result: EvaluateResult) -> str:
    lines = [_summary(result), "", "  ".join(["Method", *_COLUMNS])]
    for name, method in result.methods.items():
        cells = [cell.format(method).rjust(len(heading)) for heading, cell in _COLUMNS.items()]
        lines.append("  ".join([name.ljust(len("Method")), *cells]))
    lines += [
        "",
        "Accuracy is at a threshold chosen on the training bags. "
        f"Always naming the larger class gets {result.majority_accuracy:.1%}.",
    ]
    for name, method in result.methods.items():
        tops = Counter(fold.structure.description for fold in method.folds if fold.structure)
        # OR's best structure is TOP's.
        for description, count in tops.most_common(0 if name == "or" and "top" in result.methods else 1):
            where = f", in {count} of {len(method.folds)} folds" if len(method.folds) > 1 else ""
            lines.append(f"Best structure of {name}{where}: {printable(description)}")
    return "\n".join(lines)


def _summary(result: EvaluateResult) -> str:
    split = result.split
    tested = f"{split.test.positive:,} positive and {split.test.negative:,} negative bags"
    if split.train is None:
        return f"{split.folds}-fold cross-validation on {tested}."
    which = f"from {split.test_from:%Y-%m-%d} on" if split.test_from else "held out at random"
    line = (
        f"Trained on {split.train.positive:,} positive and {split.train.negative:,} negative bags, "
        f"and tested on {tested} {which}."
    )
    if split.not_yet_known:
        line += f"\n{split.not_yet_known:,} earlier bags were left out, since their labels came later."
    return line

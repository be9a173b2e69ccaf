"""`relmine train`."""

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
    with_options,
)
from relmine.cli._output import check_writable, print_json, print_warnings, printable, replacing, write_text
from relmine.cli._progress import terminal_progress
from relmine.errors import InputError

if TYPE_CHECKING:
    from relmine.contract.model import ModelInfo, Validation

TRAINING = {
    "learner": option(str, "--learner", "auto|logistic|tree|boosted|kernel", "The learner (auto)."),
    "name": option(str, "--name", "NAME", "Store the model under this name, for the service too."),
}


def register(app: typer.Typer) -> None:
    app.command()(train)


@with_options(SOURCE, SEARCH, TRAINING)
def train(
    options: Options,
    out: Annotated[Path | None, typer.Option(metavar="MODEL", help="Write the model to this file.")] = None,
    as_json: JsonFlag = False,
    report: ReportOption = None,
) -> None:
    """Train a model that gives each bag a probability."""
    from relmine.contract.model import MODEL_FILE, TrainRequest

    request = build_request(TrainRequest, options)
    if out is None and request.name is None:
        raise InputError("Say where the model goes: --out for a file, or --name for the store.")
    check_writable(out, report)
    with terminal_progress() as progress:
        from relmine.pipeline.context import Context
        from relmine.pipeline.run import run

        result = run(request, context := Context(progress=progress))
    if out:
        with replacing(out) as file:
            file.write(context.artifacts[MODEL_FILE])
    if as_json:
        print_json(result)
    else:
        print(printable(_summary(result.model)))
    print_warnings(result.warnings)
    if report:
        from relmine.report.page import render_report

        write_text(report, render_report(result))


def _summary(info: ModelInfo) -> str:
    def row(name: str, share: float, figures: Validation) -> str:
        return (
            f"{name:<9}{share:>6.0%}{figures.accuracy:>10.1%}{figures.auroc:>8.3f}"
            f"{figures.average_precision:>11.3f}{figures.log_loss:>10.3f}"
        )

    lines = [
        f"Trained on {info.bags.positive:,} positive and {info.bags.negative:,} negative bags, with "
        f"{info.feature_count:,} features and {info.structure_count:,} structures.",
        "",
        "Learner   Share  Accuracy   AUROC  Avg. prec  Log loss",
        *(row(one.learner, one.weight, one) for one in info.learners),
        row("model", 1, info.validation),
        "These cross-validated figures chose the model. For unbiased ones, use `evaluate --methods model`.",
    ]
    if info.top_features:
        lines += ["", "What moves its scores most:"]
        lines += [f"{one.importance:>6.1%}  {one.name}" for one in info.top_features[:10]]
    if info.tree and len(info.learners) == 1:
        lines += ["", info.tree]
    return "\n".join(lines)

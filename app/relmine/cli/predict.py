"""`relmine predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relmine.cli._options import SOURCE, JsonFlag, Options, ReportOption, build_request, option, with_options
from relmine.cli._output import check_writable, print_json, print_warnings, printable, replacing, write_text
from relmine.cli._progress import terminal_progress

if TYPE_CHECKING:
    from relmine.contract.model import PredictResult

SCORING = {
    "ids": option(list[str], "--id", "ID", "Score only this example. Repeatable."),
    "examples": option(str, "--examples", "unlabelled|labelled|all", "Which bags to score."),
    "reasons": option(int, "--reasons", "N", "The most reasons of each kind for a prediction (3)."),
    "limit": option(int, "--limit", "N", "The most predictions to list and explain."),
}
_LISTED = 20


def register(app: typer.Typer) -> None:
    app.command()(predict)


@with_options(SOURCE, SCORING)
def predict(
    model: Annotated[str, typer.Argument(help="A model file, or the name of a stored model.")],
    options: Options,
    as_json: JsonFlag = False,
    report: ReportOption = None,
    csv: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write every prediction as CSV.")] = None,
) -> None:
    """Score bags with a model. With no source, score the unlabelled examples of its task."""
    from relmine.contract.model import PREDICTIONS_FILE, PredictRequest

    if not (as_json or report or csv or "ids" in options):
        options.setdefault("limit", _LISTED)
    request = build_request(PredictRequest, options | {"model": model})
    check_writable(report, csv)
    with terminal_progress() as progress:
        from relmine.pipeline.context import Context
        from relmine.pipeline.run import run

        result = run(request, context := Context(progress=progress))
    if csv:
        with replacing(csv) as file:
            file.write(context.artifacts[PREDICTIONS_FILE])
    if as_json:
        print_json(result)
    else:
        print(printable(_listing(result, options.get("limit") or len(request.ids or ()) or _LISTED)))
    # The listing says itself where it stops.
    print_warnings(one for one in result.warnings if as_json or one.code != "predictions_cut")
    if report:
        from relmine.report.page import render_report

        write_text(report, render_report(result))


def _listing(result: PredictResult, most: int) -> str:
    lines = [
        f"Scored {result.scored:,} for the class {result.classes[1]!r}, which was {result.base_rate:.1%} of "
        "the training bags."
    ]
    for one in result.predictions[:most]:
        label = "" if one.label is None else f"  (labelled {result.classes[one.label]})"
        lines += ["", f"{one.probability:>6.1%}  {one.id}{f'  {one.name}' if one.name else ''}{label}"]
        lines += [f"        {reason.text}" for reason in one.reasons]
        for factor in one.factors:
            value = "" if factor.value is None or factor.structure else f" is {factor.value:.4g}"
            names = f" ({', '.join(node.name for node in factor.nodes)})" if factor.nodes else ""
            lines.append(f"        {factor.effect:+.2f} log-odds: {factor.feature}{value}{names}")
    if result.scored > most:
        lines += ["", f"And {result.scored - most:,} more: see --limit and --csv."]
    return "\n".join(lines)

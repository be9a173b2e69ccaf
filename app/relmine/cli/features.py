"""`relmine features`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from relmine.cli._options import SOURCE, Options, build_request, with_options
from relmine.cli._output import check_writable, print_warnings, replacing
from relmine.cli._progress import terminal_progress
from relmine.cli.predict import SCORING
from relmine.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(features)


@with_options(SOURCE, {"examples": SCORING["examples"]})
def features(
    options: Options,
    out: Annotated[Path, typer.Option(metavar="F.parquet|F.csv", help="The table to write.")],
    model: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Use this model's features and structures.")
    ] = None,
) -> None:
    """Write a table with a row for each bag and a column for each feature."""
    from relmine.contract.model import PredictRequest

    request = build_request(PredictRequest, options | {"model": model or ""})
    if (form := out.suffix.lower()) not in (".parquet", ".csv"):
        raise InputError(f"{out} must end in .parquet or .csv.")
    check_writable(out)
    with terminal_progress() as progress:
        from relmine.features.export import write_table
        from relmine.pipeline.context import Context
        from relmine.pipeline.features import feature_table

        bags, names, table, notices = feature_table(request, Context(progress=progress))
        progress.report("writing")
        with replacing(out) as file:
            write_table(bags, names, table, file, as_csv=form == ".csv")
    print(f"Wrote {len(names):,} features of {len(bags):,} bags to {out}.", file=sys.stderr)
    print_warnings(notices)

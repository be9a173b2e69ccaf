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
    from relmine.contract.model import FeaturesRequest

    if (form := out.suffix.lower()[1:]) not in ("parquet", "csv"):
        raise InputError(f"{out} must end in .parquet or .csv.")
    request = build_request(FeaturesRequest, options | {"model": model, "format": form})
    check_writable(out)
    with terminal_progress() as progress, replacing(out) as file:
        from relmine.pipeline.context import Context
        from relmine.pipeline.features import export_features

        result = export_features(request, Context(progress=progress), file)
    print(f"Wrote {result.feature_count:,} features of {result.bags:,} bags to {out}.", file=sys.stderr)
    print_warnings(result.warnings)

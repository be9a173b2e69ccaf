"""`relmine bags`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from relmine.cli._options import SOURCE, Options, build_request, with_options
from relmine.cli._output import check_writable, print_warnings, replacing
from relmine.cli._progress import terminal_progress
from relmine.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(bags)


@with_options(SOURCE)
def bags(
    options: Options,
    out: Annotated[
        Path, typer.Option(metavar="F.jsonl", help="The file to write: .jsonl, .jsonl.gz or .npz.")
    ],
    unlabelled: Annotated[
        bool, typer.Option("--unlabelled", help="Also write a task's examples that have no label yet.")
    ] = False,
) -> None:
    """Write the bags of a task or a file as JSON Lines."""
    from relmine.bags.doubts import doubts
    from relmine.bags.files import writer_for
    from relmine.bags.labels import class_counts
    from relmine.contract.source import Source
    from relmine.pipeline.context import Context
    from relmine.pipeline.source import load_bags

    source = build_request(Source, options)
    check_writable(out)
    write = writer_for(out)
    if source.bags and out.exists() and Path(source.bags).exists() and out.samefile(source.bags):
        raise InputError(f"{out} is also the input. Name another file, so that nothing in it is lost.")
    with terminal_progress() as progress:
        found = load_bags(source, Context(progress=progress), examples="all" if unlabelled else "labelled")
        progress.report("writing bags")
        with replacing(out) as file:
            write(found, file)
            progress.check()
    print_warnings(doubts(found))
    counts = class_counts(found.labels)
    print(
        f"Wrote {len(found):,} bags to {out}: {counts.positive:,} positive, {counts.negative:,} negative.",
        file=sys.stderr,
    )

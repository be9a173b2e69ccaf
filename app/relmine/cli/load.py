"""`relmine load`: tables into the graph."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from relmine.contract.load import LoadResult, RowCounts


def register(app: typer.Typer) -> None:
    app.command()(load)


def load(
    source: Annotated[str, typer.Argument(metavar="MAPPING", help="`imdb`, `mutagenesis` or a .toml file.")],
    folder: Annotated[
        str | None,
        typer.Argument(
            metavar="DIR", help="Holds the tables. Else they are downloaded, or lie by the mapping."
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Make the graph equal to the files, whatever that removes.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Load tables into Neo4j. Run it again on newer files to apply their changes."""
    from relmine.cli._options import build_request
    from relmine.cli._output import print_json, print_warnings, printable
    from relmine.cli._progress import terminal_progress
    from relmine.contract.load import LoadRequest
    from relmine.pipeline.context import Context
    from relmine.pipeline.run import run

    request = build_request(LoadRequest, {"source": source, "folder": folder, "force": force})
    with terminal_progress() as progress:
        result = run(request, Context(progress=progress))
    print_warnings(result.warnings)
    if as_json:
        print_json(result)
    else:
        print(printable(_summary(result)))


def _summary(result: LoadResult) -> str:
    elements = [it for it in [*result.nodes, *result.relationships] if it.read or it.removed]
    width = max(
        len(name)
        for name in ["Made from them", *(it.file for it in result.tables), *(it.name for it in elements)]
    )

    def line(name: str, *cells: object) -> str:
        return name.ljust(width) + "".join(
            f"{cell:>12,}" if isinstance(cell, int) else f"{cell!s:>12}" for cell in cells
        )

    def lines(name: str, counts: RowCounts, *more: int) -> list[str]:
        reasons = [f"    skipped {count:,}: {reason}" for reason, count in counts.skipped.items()]
        return [line(name, counts.read, counts.loaded, counts.read - counts.loaded, *more), *reasons]

    text = [line("Rows", "read", "loaded", "skipped")]
    for table in result.tables:
        text += lines(table.file, table)
    text += ["", line("Made from them", "read", "loaded", "skipped", "added", "corrected", "removed")]
    for it in elements:
        text += lines(it.name, it, it.created, it.updated, it.removed)
    nodes, relationships = (sum(it.loaded for it in kinds) for kinds in (result.nodes, result.relationships))
    outcome = "Nothing has changed in" if result.method == "unchanged" else "Loaded"
    size = f"{nodes:,} nodes and {relationships:,} relationships"
    return "\n".join([*text, "", f"{outcome} {result.source}: {size}, {result.seconds:.1f} s."])

"""`relmine mine`."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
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
    from relmine.contract.mine import Finding, MineResult

# With less room than this beside its figures, a sentence goes under them.
_SENTENCE_COLUMNS = 50

CONFIRMATION = {
    "holdout": option(float, "--holdout", "FRACTION", "The share kept from the search (0.25); 0 for none."),
    "test": option(str, "--test", "holdout|permutation|none", "How findings are confirmed."),
    "permutations": option(int, "--permutations", "N", "The most shuffles in a permutation test (99)."),
}


def register(app: typer.Typer) -> None:
    app.command()(mine)


@with_options(SOURCE, SEARCH, CONFIRMATION)
def mine(
    options: Options,
    structures: Annotated[
        Path | None, typer.Option(metavar="F.json", help="Score these structures, and search for none.")
    ] = None,
    as_json: JsonFlag = False,
    report: ReportOption = None,
    csv: Annotated[Path | None, typer.Option(metavar="F.csv", help="Write the findings as CSV.")] = None,
    graphml: Annotated[Path | None, typer.Option(metavar="F.graphml", help="Write them as GraphML.")] = None,
) -> None:
    """Find the structures that predict the label."""
    from relmine.contract.mine import MineRequest

    request = build_request(MineRequest, options, structures=structures and read_structures(structures))
    check_writable(report, csv, graphml)
    with terminal_progress() as progress:
        from relmine.pipeline.context import Context
        from relmine.pipeline.run import run

        result = run(request, Context(progress=progress))
    if as_json:
        print_json(result)
    else:
        print_findings(result)
    print_warnings(result.warnings)
    if report:
        from relmine.report.page import render_report

        write_text(report, render_report(result))
    if csv or graphml:
        from relmine.report.exports import findings_csv, findings_graphml

        for path, export in (csv, findings_csv), (graphml, findings_graphml):
            if path:
                write_text(path, export(result))


def print_findings(result: MineResult) -> None:
    print(_summary(result))
    if result.structures:
        rows = [_figures(finding) for finding in result.structures]
        sentences = [_sentence(finding) for finding in result.structures]
        print("", *_table(rows, sentences), "", _legend(result), sep="\n")


def _table(rows: list[dict[str, str]], sentences: list[str]) -> Iterator[str]:
    widths = {heading: max(len(heading), *(len(row[heading]) for row in rows)) for heading in rows[0]}
    head, *lines = (
        "  ".join(row[heading].rjust(width) for heading, width in widths.items())
        for row in [{heading: heading for heading in widths}, *rows]
    )
    # In a file or a pipe, each structure stays on one line.
    columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    beside = columns - len(head) >= _SENTENCE_COLUMNS
    indent = " " * (2 + (len(head) if beside else widths["#"]))
    yield f"{head}  Structure" if beside else head
    for line, sentence in zip(lines, sentences, strict=True):
        text = textwrap.fill(sentence, columns, initial_indent=indent, subsequent_indent=indent)
        yield line + text[len(line) :] if beside else f"{line}\n{text}"


def _summary(result: MineResult) -> str:
    bags, search, space = result.bags, result.search, result.search.space
    negative, positive = (
        "" if result.bag_schema.classes == ("0", "1") else f" ({printable(name)})"
        for name in result.bag_schema.classes
    )
    line = f"{bags.positive:,} positive{positive} and {bags.negative:,} negative{negative} bags"
    if held := result.confirmation.held_out:
        since = result.confirmation.held_out_from
        which = f"from {since:%Y-%m-%d} on" if since else "at random"
        line += f".\n{held.positive:,} and {held.negative:,} of them were held out, {which}"
    if result.request.structures:
        return f"{line}."
    share = f", covering {space.least_share:.0%} of their class," if space.least_share else ""
    return (
        f"{line}.\n{'Searched all' if search.complete else 'Searched some'} structures up to "
        f"max_parts={space.max_parts}, max_edges={space.max_edges}, max_conditions={space.max_conditions}"
        f"{share} in {search.seconds:.2f} s."
    )


def _figures(finding: Finding) -> dict[str, str]:
    cells = {"#": str(finding.rank), "chi2": f"{finding.chi2:,.1f}"}
    if finding.log_density is not None:
        cells["log DD"] = f"{finding.log_density:,.1f}"
    cells |= {"Pos": f"{finding.table.tp:,}", "Neg": f"{finding.table.fp:,}"}
    if held := finding.holdout:
        cells |= {"Prec": f"{held.precision:.0%}", "Recall": f"{held.recall:.0%}", "Lift": f"{held.lift:.1f}"}
        cells["95%"] = "{:.1f}-{:.1f}".format(*held.lift_interval)
    if finding.p_adjusted is not None:
        cells["p "] = f"{finding.p_adjusted:.2g}{'*' if finding.significant else ' '}"
    return cells


def _sentence(finding: Finding) -> str:
    return ("(negative) " if finding.favours == "negative" else "") + printable(finding.description)


def _legend(result: MineResult) -> str:
    lines = ["Pos and Neg are the searched bags that a structure covers."]
    if result.confirmation.held_out:
        lines.append("Precision, recall and lift, with its 95% interval, are on the held-out bags.")
    lines.append(
        {
            "holdout": "* is significant there, by Fisher's test with Holm's correction.",
            "permutation": "* is significant, by a permutation test of the whole search.",
            "none": "Nothing was tested for significance.",
        }[result.confirmation.test]
    )
    if result.exact_above is not None and len(result.structures) < result.request.top:
        lines.append("The other structures that were found repeat these, or say next to nothing.")
    return "\n".join(lines)

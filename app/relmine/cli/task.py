"""`relmine task`: write a task for a graph, and check one."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relmine.cli._options import SOURCE, JsonFlag, Options, build_request, with_options
from relmine.cli._output import print_json, print_warnings, printable
from relmine.cli._progress import terminal_progress

if TYPE_CHECKING:
    from relmine.contract.task import TaskCheck

_SHOWN_EDGES = 30

commands = typer.Typer(help="Write a task for your graph, or check one.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="task")


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


@commands.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
    root: Annotated[str, _option("LABEL", "The label of the nodes to predict for.")],
    label: Annotated[str, _option("PROPERTY", "Their outcome: a boolean, a value, or the date of an event.")],
    as_of: Annotated[str | None, _option("PROPERTY", "Their date of prediction.")] = None,
    offset: Annotated[str | None, _option("DURATION", "Predict this much later: 7d, '2 weeks', P1M.")] = None,
    horizon: Annotated[str | None, _option("DURATION", "How long after that the label is settled.")] = None,
    positive: Annotated[str | None, _option("VALUE", "The label's value in the positive class.")] = None,
    id_property: Annotated[
        str | None, typer.Option("--id", metavar="PROPERTY", help="Their id. By default it is guessed.")
    ] = None,
    depth: Annotated[int | None, _option("N", "How many steps a bag reaches from its root (2).")] = None,
) -> None:
    """Read the graph's schema, and write a task folder that works as it stands."""
    from relmine.contract.task import NewTask
    from relmine.pipeline.context import Context
    from relmine.tasks.draft.folder import new_task

    given = {"as_of": as_of, "offset": offset, "horizon": horizon, "positive": positive, "depth": depth}
    request = build_request(NewTask, {"root": root, "label": label}, id=id_property, **given)
    with terminal_progress() as progress:
        summary, warnings = new_task(folder, request, Context(progress=progress))
    print(printable("\n".join(summary)))
    print_warnings(warnings)
    # A bare name could be that of a built-in task.
    name = folder if len(folder.parts) > 1 else f"./{folder}"
    print(f"Wrote {folder}. Read its three files, then run: relmine task check {shlex.quote(str(name))}")


@commands.command()
@with_options({"params": SOURCE["params"]})
def check(
    task: Annotated[str, typer.Argument(metavar="NAME|DIR", help="A built-in task, an upload or a folder.")],
    options: Options,
    as_json: JsonFlag = False,
) -> None:
    """Show a task's label counts, bag sizes and one bag, and explain its mistakes."""
    from relmine.pipeline.context import Context
    from relmine.tasks.check import check_task

    with terminal_progress() as progress:
        found = check_task(task, options.get("params", {}), Context(progress=progress))
    if as_json:
        print_json(found)
    else:
        print(printable("\n".join([*_figures(found), "", *_bag(found.sample)])))
        print_warnings(found.warnings)


def _figures(found: TaskCheck) -> list[str]:
    def sizes(median: float, largest: int, means: dict[str, float]) -> str:
        each = ", ".join(f"{name or '(no label)'} {mean:,.2f}" for name, mean in means.items())
        return f"median {median:,.0f}, largest {largest:,}" + (each and f"; on average {each}")

    rows = {
        "Task": " ".join([found.task, *(f"{name}={value}" for name, value in found.params.items())]),
        "Examples": f"{found.positive:,} positive, {found.negative:,} negative, "
        f"{found.unlabelled:,} unlabelled, {found.not_selected:,} not selected",
        "as_of": found.first_as_of and f"{found.first_as_of} to {found.last_as_of}",
        "Checked": f"{found.bags_checked:,} bags",
        "Nodes": sizes(found.nodes.median, found.nodes.largest, found.node_types),
        "Edges": sizes(found.edges.median, found.edges.largest, found.edge_types),
    }
    return [f"{title:<9} {text}" for title, text in rows.items() if text]


def _bag(bag: dict[str, Any]) -> list[str]:
    """Drawn as Cypher patterns. A node is given in full where it first appears."""
    [graph] = bag["graphs"]
    drawn: set[int] = set()

    def attributes(element: dict[str, Any]) -> str:
        own = element | element.get("attributes", {})
        pairs = [
            f"{name}: {round(value, 2) if isinstance(value, float) else value!r}"
            for name, value in own.items()
            if name not in ("id", "label", "source", "target", "entity", "attributes")
        ]
        return f" {{{', '.join(pairs)}}}" if pairs else ""

    def node(number: int) -> str:
        name, own = "root" if number == bag["root"] else f"n{number}", graph["nodes"][number]
        if number in drawn:
            return f"({name})"
        drawn.add(number)
        return f"({name}:{own['label']}{attributes(own)})"

    label = {1: "positive", 0: "negative", None: "unlabelled"}[bag["label"]]
    moment = f", as of {bag['as_of']}" if "as_of" in bag else ""
    lines = [f"Sample bag {bag['id']} ({label}{moment}):", f"  {node(bag['root'])}"]
    edges = sorted(graph["edges"], key=lambda edge: bag["root"] not in (edge["source"], edge["target"]))
    lines += [
        f"  {node(edge['source'])}-[:{edge['label']}{attributes(edge)}]->{node(edge['target'])}"
        for edge in edges[:_SHOWN_EDGES]
    ]
    if len(edges) > _SHOWN_EDGES:
        lines.append(f"  and {len(edges) - _SHOWN_EDGES:,} more relationships, which --json lists")
    return lines

"""The options that several commands share, declared once.

A command names the groups that it takes, and gets the values that the user gave as one dictionary:

    @with_options(SOURCE, SEARCH)
    def mine(options: Options, as_json: JsonFlag = False) -> None:
        request = build_request(MineRequest, options)

Defaults and limits are those of the request model, so that the CLI, REST and Python cannot differ.
"""

import functools
import inspect
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from relmine.errors import InputError

Options = dict[str, Any]

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ReportOption = Annotated[Path | None, typer.Option("--report", metavar="F.html", help="Write a report page.")]


def option(kind: Any, flag: str, metavar: str | None, help: str) -> Any:
    return Annotated[kind | None, typer.Option(flag, metavar=metavar, help=help, show_default=False)]


SOURCE = {
    "task": option(str, "--task", "NAME|DIR", "Cut the bags from Neo4j with this task."),
    "params": option(list[str], "--param", "KEY=VALUE", "Set a parameter of the task. Repeatable."),
    "bags": option(str, "--bags", "PATH", "Read JSON Lines, a TU folder, GraphML or a flat table."),
    "bagset": option(str, "--bagset", "NAME", "Use a bag set that was uploaded to the service."),
    "positive": option(str, "--positive", "LABEL", "The label of the positive class."),
    "balance": option(int, "--balance", "N", "Draw N bags of each class."),
    "exclude": option(list[str], "--exclude", "NAME", "Leave out a type or an attribute. Repeatable."),
    "wording": option(Path, "--wording", "F.toml", "Words for the types and attributes in sentences."),
    "seed": option(int, "--seed", "S", "The seed of every random choice (0)."),
}
SEARCH = {
    "top": option(int, "--top", "K", "How many structures to return (10)."),
    "max_edges": option(int, "--max-edges", "E", "The most edges in a part."),
    "max_conditions": option(int, "--max-conditions", "C", "The most conditions in a part."),
    "max_parts": option(int, "--max-parts", "P", "The most parts in a structure."),
    "cut_points": option(int, "--cut-points", "N", "The most cut points for a numeric attribute (8)."),
    "counts": option(bool, "--counts/--no-counts", None, "Whether a part may count a node (it may)."),
    "score": option(str, "--score", "chi2|dd", "Chi-squared (the default), or diverse density."),
    "direction": option(str, "--direction", "positive|negative|both", "The class to favour (positive)."),
    "plain": option(bool, "--plain", None, "One connected subgraph, by types alone, on all the bags."),
    "time_limit": option(float, "--time-limit", "SECONDS", "Cut a search short after this long (60)."),
    "memory_limit": option(int, "--memory-limit", "MB", "Cut a search short at this size (2048)."),
    "threads": option(int, "--threads", "N", "Threads to use (one for each core)."),
}


def with_options(*groups: Mapping[str, Any]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Put the groups' options in the place of a command's parameter `options`."""
    shared = {name: annotation for group in groups for name, annotation in group.items()}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def wrapper(**values: Any) -> None:
            given = {name: value for name in shared if (value := values.pop(name)) not in (None, [], ())}
            if "params" in given:
                given["params"] = _key_values(given["params"])
            if "wording" in given:
                given["wording"] = _wording(given["wording"])
            command(options=given, **values)

        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = []
        for own in inspect.signature(command, eval_str=True).parameters.values():
            if own.name == "options":
                parameters += [
                    inspect.Parameter(name, keyword, default=None, annotation=annotation)
                    for name, annotation in shared.items()
                ]
            else:
                parameters.append(own.replace(kind=keyword))
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def _key_values(pairs: list[str]) -> dict[str, str]:
    """The values stay text: only the task knows their types."""
    values = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(f"--param takes KEY=VALUE, not {pair!r}.")
        values[key.strip()] = value
    return values


def _wording(path: Path) -> Any:
    """The file is a `[wording]` table as in a task, or just what that table holds."""
    from relmine.tables.text import open_text
    from relmine.toml import parse_toml

    with open_text(path) as file:
        table = parse_toml(file.read(), path)
    return table.get("wording", table)


def read_structures(path: Path) -> Any:
    """The file holds a whole result, its list of structures, or one of them."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: this is not JSON ({error.msg}).") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON ({error}).") from None
    structures = content.get("structures", [content]) if isinstance(content, dict) else content
    if not structures:
        raise InputError(f"{path} holds no structures.")
    return structures


def build_request[Request](model: type[Request], options: Options, **more: Any) -> Request:
    """The request for these options and for those of `more` that are not None."""
    from relmine.contract.checking import checked

    values = options | {name: value for name, value in more.items() if value is not None}
    return checked(model, values, lambda field: "--" + field.replace("_", "-"))

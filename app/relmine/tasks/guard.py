"""Templates may only read the graph.

A READ transaction refuses writes, but would still load a URL, call a procedure or list users. So each query
is planned first, and judged by its plan, which no spelling of the text can disguise.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from relmine.errors import InputError
from relmine.tasks.reader import Reader
from relmine.tasks.task import BAG, EXAMPLES, TOML

# It shares a line with the template, so that the line numbers in Neo4j's errors are the file's.
_BAG_INPUTS = "MATCH (root) WITH root, datetime() AS as_of CALL (root, as_of) { "
_FORBIDDEN = {
    "LoadCSV": "LOAD CSV",
    "ProcedureCall": "a procedure call",
    "Show": "an administration command",
    "Terminate": "an administration command",
    "Transaction": "IN TRANSACTIONS",
}
_EXAMPLE_COLUMNS = ("root", "id", "label", "as_of", "known_at", "known_label", "selected")


def check_templates(reader: Reader) -> list[str]:
    """Refuse a task that does more than read, or lacks a column. Returns the columns of its examples."""
    task = reader.task
    columns = check_query(reader, EXAMPLES, task.examples_cypher)
    needed = {"root": "the node that the bag is about", "id": "text or an integer", "label": "true or false"}
    if task.spec.identities:
        needed["known_at"] = "when the label became known, or null, as the task has identities"
    if task.spec.dated:
        needed["as_of"] = "the moment of prediction, as the task has dates"
    for column, meaning in needed.items():
        if column not in columns:
            raise InputError(
                f"{task.file(EXAMPLES)} must return the column `{column}` ({meaning}), "
                f"but it returns {', '.join(columns) or 'nothing'}."
            )
    if unknown := [column for column in columns if column not in _EXAMPLE_COLUMNS]:
        raise InputError(
            f"{task.file(EXAMPLES)} returns the column `{unknown[0]}`, which means nothing. "
            f"The columns are {', '.join(_EXAMPLE_COLUMNS)}."
        )
    if task.built_in:
        return columns
    for requirement in task.spec.requires:
        check_query(reader, TOML, requirement.query)
    returned = check_query(reader, BAG, f"{_BAG_INPUTS}{task.bag_cypher}\n}} RETURN *")
    if sorted(returned) != ["as_of", "relationships", "root"]:
        others = ", ".join(column for column in returned if column not in ("root", "as_of"))
        raise InputError(f"{task.file(BAG)} must return only `relationships`, not {others or 'nothing'}.")
    return columns


def check_query(reader: Reader, file: str, query: str, **values: Any) -> list[str]:
    """Refuse a query that does more than read, without running it. Returns its columns."""
    with reader.running(file, f"EXPLAIN {query}", **values) as result:
        columns = list(result.keys())
        summary = result.consume()
    operators = list(_operators(summary.plan or {}))
    found = [
        meaning
        for operator in operators
        for prefix, meaning in _FORBIDDEN.items()
        if operator["operatorType"].startswith(prefix)
    ]
    if summary.query_type != "r" or not operators:
        found.append("a write or an administration command")
    if reader.task.remote:
        found += _plugin_functions(reader, operators)
    if found:
        raise InputError(f"{reader.task.file(file)} may only read the graph, but it holds {found[0]}.")
    return columns


def _operators(plan: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    stack = [plan] if plan else []
    while stack:
        yield (operator := stack.pop())
        stack += operator.get("children", [])


def _plugin_functions(reader: Reader, operators: list[Mapping[str, Any]]) -> list[str]:
    """A plugin's function can do anything: APOC has some that run any query."""
    plugins = reader.graph.read("SHOW USER DEFINED FUNCTIONS YIELD name RETURN name")
    details = " ".join(str(operator.get("args", {}).get("Details", "")) for operator in operators)
    called = set(re.findall(r"(?<![\w.])([\w.]++)\(", details.replace("`", "").lower()))
    return [f"the plugin function {name}" for (name,) in plugins if name.lower() in called]

"""Parts to and from the node-link form that requests and results use."""

from collections.abc import Iterable, Mapping
from typing import Any

from relmine.contract.checking import checked
from relmine.contract.parts import ConditionJson, PartJson
from relmine.errors import InputError
from relmine.structures import Condition, Part, PartEdge, PartNode, Structure


def part_to_json(part: Part) -> dict[str, Any]:
    nodes: list[dict[str, Any]] = [
        {"id": number, "label": node.type, "conditions": _conditions_to_json(node.conditions)}
        for number, node in enumerate(part.nodes)
    ]
    if part.rooted:
        nodes[0]["root"] = True
    if part.counted is not None:
        nodes[part.counted]["at_least"] = int(part.at_least)
        if not part.rooted:
            nodes[part.anchor]["anchor"] = True
    edges = [
        {
            "source": int(edge.source),
            "target": int(edge.target),
            "label": edge.type,
            "conditions": _conditions_to_json(edge.conditions),
        }
        for edge in part.edges
    ]
    return {"directed": bool(part.directed), "multigraph": True, "nodes": nodes, "edges": edges}


def structure_from_json(parts: Iterable[Mapping[str, Any]]) -> Structure:
    return tuple(map(part_from_json, parts))


def part_from_json(data: Mapping[str, Any]) -> Part:
    """Read a part, which a user may have edited. Its nodes may have any ids, and come in any order."""
    graph = checked(PartJson, data)
    nodes = sorted(graph["nodes"], key=lambda node: not node.get("root"))
    numbers = {node["id"]: number for number, node in enumerate(nodes)}
    if len(numbers) < len(nodes):
        raise InputError("Two nodes of a part have the same id.")
    edges = []
    for edge in graph.get("edges", []):
        for end in edge["source"], edge["target"]:
            if end not in numbers:
                raise InputError(f"An edge of a part ends at {end!r}, which is not one of its nodes.")
        ends = numbers[edge["source"]], numbers[edge["target"]]
        edges.append(PartEdge(*ends, str(edge.get("label", "")), _conditions(edge.get("conditions", []))))

    root, anchor, counted = (_marked(nodes, mark) for mark in ("root", "anchor", "at_least"))
    if root is not None and anchor not in (None, root):
        raise InputError("The anchor of a rooted part is its root.")
    anchor = anchor if root is None else root
    if counted is not None and anchor in (None, counted):
        raise InputError('A part with "at_least" needs another node that is marked as "root" or "anchor".')
    part = Part(
        tuple(
            PartNode(str(node.get("label", "")), _conditions(node.get("conditions", []))) for node in nodes
        ),
        tuple(edges),
        directed=graph.get("directed", False),
        rooted=root is not None,
        anchor=0 if counted is None or anchor is None else anchor,
        counted=counted,
        at_least=1 if counted is None else nodes[counted]["at_least"],
    )
    if not _is_connected(part):
        raise InputError("A part must be connected. Give each piece as a part of its own.")
    return part


def _marked(nodes: Iterable[Mapping[str, Any]], mark: str) -> int | None:
    numbers = [number for number, node in enumerate(nodes) if node.get(mark)]
    if len(numbers) > 1:
        raise InputError(f'Only one node of a part may have "{mark}".')
    return numbers[0] if numbers else None


def _is_connected(part: Part) -> bool:
    reached = {0}
    for _ in part.nodes:
        for edge in part.edges:
            if edge.source in reached or edge.target in reached:
                reached |= {edge.source, edge.target}
    return len(reached) == len(part.nodes)


def _conditions_to_json(conditions: Iterable[Condition]) -> list[dict[str, Any]]:
    return [
        {"attribute": condition.attribute, "op": condition.op, "value": json_value(condition.value)}
        for condition in conditions
    ]


def json_value(value: float | str) -> float | str:
    """A whole number is written without its point."""
    if isinstance(value, str):
        return value
    return int(value) if abs(value) < 2**53 and value == int(value) else float(value)


def _conditions(given: Iterable[ConditionJson]) -> tuple[Condition, ...]:
    conditions = []
    for condition in given:
        attribute, op, value = condition["attribute"], condition["op"], condition["value"]
        if isinstance(value, bool):
            value = str(value).lower()
        if isinstance(value, str) and op != "=":
            raise InputError(f"The condition {attribute} {op} {value!r} needs a number, not text.")
        if isinstance(value, int) and value.bit_length() > 1000:
            raise InputError(f"The value in the condition on {attribute} is too large.")
        conditions.append(Condition(attribute, op, value if isinstance(value, str) else float(value)))
    return tuple(conditions)

"""Aggregates and distances by their definitions, one bag at a time, from the bags' JSON."""

import math
import operator
from collections import Counter

import networkx as nx

COMPARE = {"=": operator.eq, ">=": operator.ge, "<=": operator.le}


def rows(record, path):
    """(parent, edge, node) for each distinct way to take the path's last step."""
    return [
        ((number, parent), edge, graph["nodes"][node])
        for number, graph in enumerate(record["graphs"])
        for parent, edge, node in _graph_rows(graph, record.get("root"), path)
    ]


def _graph_rows(graph, root, path):
    nodes = graph["nodes"]
    if path.rooted:
        starts = [root] if nodes else []
    else:
        starts = [node["id"] for node in nodes if node["id"] != root and path.start in (None, node["label"])]
    found = [(start, {}, start) for start in starts]
    skeleton = nx.Graph((edge["source"], edge["target"]) for edge in graph["edges"])
    distances = nx.shortest_path_length(skeleton, root) if root in skeleton else {}
    for depth, step in enumerate(path.steps, 1):
        reached, found = {node for _, _, node in found}, []
        for edge in graph["edges"]:
            forward = edge["source"], edge["target"]
            ways = {"out": {forward}, "in": {forward[::-1]}, "either": {forward, forward[::-1]}}[step.way]
            found += [
                (tail, edge, head)
                for tail, head in ways
                if (edge["label"], nodes[head]["label"]) == (step.edge, step.node)
                and tail in reached
                and (head != root or tail == root)
                and (depth < 3 or distances.get(head) == depth)
            ]
    return found


def values(row, name, on_edge):
    value = row[1 if on_edge else 2].get(name, [])
    return value if isinstance(value, list) else [value]


def meets(row, where):
    test = where.condition
    return any(COMPARE[test.op](value, test.value) for value in values(row, test.attribute, where.on_edge))


def aggregate(record, one):
    everything = rows(record, one.path)
    chosen = [row for row in everything if all(meets(row, where) for where in one.where)]
    parents = Counter(parent for parent, _, _ in chosen)
    if one.attribute is None:
        return {
            "exists": float(bool(chosen)),
            "count": len(chosen),
            "share": len(chosen) / len(everything) if everything else math.nan,
            "parents": len(parents),
            "most": max(parents.values(), default=0),
        }[one.function]
    held = [value for row in chosen for value in values(row, one.attribute.name, one.attribute.on_edge)]
    if one.function == "mode":
        return float(bool(held) and max(sorted(held), key=held.count) == one.value)
    if one.function == "sum":
        return sum(held)
    if not held:
        return math.nan
    return {"min": min(held), "max": max(held), "mean": sum(held) / len(held), "value": max(held)}[
        one.function
    ]


def shares(names):
    return {name: count / len(names) for name, count in Counter(names).items()}


def cosine(one, other):
    dot = sum(share * other.get(name, 0) for name, share in one.items())
    return dot / math.hypot(*one.values()) / math.hypot(*other.values())


def euclidean(one, other):
    return math.hypot(*(one.get(name, 0) - other.get(name, 0) for name in one | other))


def likelihood(own, seen, label, smoothing):
    """`seen[label]` lists a class's sightings. One share of the smoothing is kept for values never seen."""
    added = smoothing * len(seen[label]) / (len(seen[0]) + len(seen[1]))
    total = len(seen[label]) + added * (len({*seen[0], *seen[1]}) + 1)
    return sum(share * math.log((seen[label].count(name) + added) / total) for name, share in own.items())

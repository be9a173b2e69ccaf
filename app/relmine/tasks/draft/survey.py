"""What a graph holds, read from samples, so that a large graph takes little longer than a small one."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from relmine.bags.bagset import Ints
from relmine.db.connection import Graph
from relmine.errors import InputError
from relmine.load.state import LOAD_LABEL
from relmine.progress import Progress
from relmine.tasks.fragments import name

_SCANNED = 1_000_000
_SAMPLED = 10_000
# Relationships are counted up to this many for a node.
_MOST_DEGREE = 200
# The same ids in every run, and no rhythm in common with the order in which they were made.
_DRAWN = "id(element) % 1000003 * 618033 % 1000003 < $share * 1000003"
_VALUES = """RETURN [key IN keys(element) | [key, valueType(element[key]),
  [item IN ([] + element[key])[..10] | left(toStringOrNull(item), 100)]]]"""


@dataclass
class Property:
    name: str
    # Of Cypher's types, such as DATE. For a list, that of its items.
    types: set[str] = field(default_factory=set)
    is_list: bool = False
    # For each sampled element that has it: the value as text, or the first items of a list.
    values: dict[int, list[str]] = field(default_factory=dict)

    @property
    def texts(self) -> list[str]:
        return [text for items in self.values.values() for text in items]


@dataclass(frozen=True)
class Sample:
    """Some of the nodes of one kind, or of the relationships of one type."""

    size: int
    properties: dict[str, Property]
    # For nodes: their other labels, and the sampled nodes that have each.
    labels: dict[str, list[int]]


@dataclass(frozen=True, eq=False)
class Step:
    """The way from one kind of node to another."""

    start: str
    type: str
    outgoing: bool
    end: str
    # How many such relationships each sampled node has, if it has any.
    degrees: Ints

    def __str__(self) -> str:
        return f"(:{name(self.start)}){arrow(self.type, self.outgoing)}(:{name(self.end)})"

    def degree(self, quantile: float) -> int:
        """Of the node that a relationship leads to, so that a busy node counts as often as it is met."""
        return int(np.quantile(self.degrees, quantile, method="inverted_cdf", weights=self.degrees))


class Survey:
    def __init__(self, graph: Graph, root: str, progress: Progress) -> None:
        self.graph, self.root, self._progress = graph, root, progress
        self._label_sets = cache(self._read_label_sets)
        self.nodes, self.steps = cache(self._read_nodes), cache(self._read_steps)
        labels = [label for (label,) in graph.read("CALL db.labels()") if label != LOAD_LABEL]
        counts = {label: graph.read(f"MATCH (:{name(label)}) RETURN count(*)")[0][0] for label in labels}
        self.counts: dict[str, int] = counts
        check_name(root, [label for label in labels if counts[label]], "The graph has no node with the label")
        # A node is of the first kind that fits it. A label that roots share with others, such as Entity, says
        # least, so it comes last. Otherwise the commoner label is the kind, and the rarer a mark on it.
        shared = set().union(*self._label_sets(root))
        self.order = sorted(labels, key=lambda label: (label != root, label in shared, -counts[label], label))
        [(_, links)] = graph.read("CALL db.schema.visualization()")
        self._ways = sorted(
            {(link.nodes[end]["name"], link.type, end == 0) for link in links for end in (0, 1)}
        )

    def pattern(self, kind: str) -> str:
        """The label expression that matches the nodes of a kind, and no others."""
        beside = set().union(*self._label_sets(kind))
        rivals = [label for label in self.order[: self.order.index(kind)] if label in beside]
        return "&!".join(map(name, [kind, *rivals]))

    def relationships(self, type_name: str) -> Sample:
        match = f"MATCH ()-[element:{name(type_name)}]->()"
        [(count,)] = self.graph.read(f"{match} RETURN count(*)")
        return self._sample(f"{match} WITH element LIMIT {_SCANNED} WHERE {_DRAWN} {_VALUES}, []", count)

    def _read_label_sets(self, label: str) -> Counter[frozenset[str]]:
        rows = self.graph.read(f"MATCH (n:{name(label)}) WITH n LIMIT {_SCANNED} RETURN labels(n), count(*)")
        return Counter({frozenset(labels): count for labels, count in rows})

    def _drawn(self, kind: str) -> str:
        return f"MATCH (element:{self.pattern(kind)}) WITH element LIMIT {_SCANNED} WHERE {_DRAWN}"

    def _count(self, kind: str) -> int:
        sets = self._label_sets(kind)
        return sum(count for labels, count in sets.items() if min(labels, key=self._rank) == kind)

    def _rank(self, label: str) -> int:
        return self.order.index(label) if label in self.order else len(self.order)

    def _read_nodes(self, kind: str) -> Sample:
        sample = self._sample(f"{self._drawn(kind)} {_VALUES}, labels(element)", self._count(kind))
        sample.labels.pop(kind, None)
        return sample

    def _sample(self, query: str, count: int) -> Sample:
        self._report()
        rows = self.graph.read(query, share=_share(count))
        properties: dict[str, Property] = {}
        labels = defaultdict(list)
        for number, (values, own_labels) in enumerate(rows):
            for key, value_type, texts in values:
                found = properties.get(key) or properties.setdefault(key, Property(key))
                found.is_list |= value_type.startswith("LIST")
                found.types.add(value_type.removeprefix("LIST<").split(" NOT NULL")[0])
                found.values[number] = [text or "" for text in texts]
            for label in own_labels:
                labels[label].append(number)
        for found in properties.values():
            # The type of an empty list's items.
            found.types -= {"NOTHING>"}
        return Sample(len(rows), dict(sorted(properties.items())), dict(sorted(labels.items())))

    def _read_steps(self, kind: str) -> list[Step]:
        steps = []
        for type_name, outgoing in (way[1:] for way in self._ways if way[0] == kind):
            self._report()
            rows = self.graph.read(
                f"""{self._drawn(kind)}
                CALL (element) {{
                  MATCH (element){arrow(type_name, outgoing)}(other) RETURN other LIMIT {_MOST_DEGREE}
                }}
                WITH element, labels(other) AS labels, count(*) AS degree
                WITH element, head([label IN $order WHERE label IN labels]) AS kind, sum(degree) AS degree
                WHERE kind IS NOT NULL
                RETURN kind, collect(degree) ORDER BY kind""",
                share=_share(self._count(kind)),
                order=self.order,
            )
            steps += [Step(kind, type_name, outgoing, end, np.array(degrees)) for end, degrees in rows]
        return steps

    def _report(self) -> None:
        self._progress.check()
        self._progress.report("reading the schema")


def _share(count: int) -> float:
    return _SAMPLED / max(1, min(count, _SCANNED))


def arrow(type_name: str, outgoing: bool, variable: str = "") -> str:
    body = f"-[{variable}:{name(type_name)}]-"
    return f"{body}>" if outgoing else f"<{body}"


def check_name(wanted: str, existing: Collection[str], complaint: str) -> None:
    if wanted in existing:
        return
    spellings = {other.lower(): other for other in existing}
    if close := difflib.get_close_matches(wanted.lower(), spellings, 1):
        raise InputError(f"{complaint} {wanted!r}. Is it {spellings[close[0]]!r}?")
    others = f"There are {', '.join(sorted(existing)[:40])}." if existing else "There are none at all."
    raise InputError(f"{complaint} {wanted!r}. {others}")

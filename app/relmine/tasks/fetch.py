"""Neighbourhoods from Neo4j, in the form that travels fastest.

The driver spends tens of microseconds on a Node or a Relationship, and on each row. So a batch of bags
comes as a few long lists of integers, and the properties of each node come once, however many bags hold it.
"""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relmine.bags.bagset import Ints
from relmine.errors import LimitError, UnavailableError
from relmine.tasks import fragments
from relmine.tasks.elements import Elements, ElementsBuilder, field_expressions
from relmine.tasks.examples import Examples
from relmine.tasks.guard import check_query
from relmine.tasks.reader import Reader
from relmine.tasks.task import BAG, TOML, Task

Texts = NDArray[np.object_]

MAX_BAG_EDGES = 100_000
MAX_EDGES = 50_000_000

_FIRST_BATCH = 100
_BATCH_EDGES = 40_000
_BATCH_NODES = 20_000
# A batch that passes this is cut short by the server, and asked for again in halves.
_MAX_BATCH_EDGES = 400_000


@dataclass(frozen=True)
class Batch:
    """The relationships that the template yielded for some examples."""

    examples: Ints
    # Neo4j's ids of the roots and of the ends, ascending. `roots`, `sources` and `targets` are places in it.
    nodes: Ints
    roots: Ints
    bags: Ints  # places in `examples`
    sources: Ints
    targets: Ints
    # Equal for the same relationship, which a template may yield twice.
    relationships: Ints
    edges: Elements


@dataclass(frozen=True)
class Nodes:
    elements: Elements
    keys: Texts
    names: Texts
    label_sets: set[tuple[str, ...]]
    ids: Ints  # Neo4j's, ascending
    places: Ints  # where each of `ids` is in the arrays above


def fetch_batches(reader: Reader, examples: Examples, groups: list[Ints]) -> list[list[Batch]]:
    """The batches of each group of examples."""
    task = reader.task
    query = _bag_query(task)
    total = sum(map(len, groups))

    def read(chosen: Ints) -> list[Batch]:
        as_of = examples.as_of[chosen].tolist() if "as_of" in examples.columns else [0] * len(chosen)
        rows = reader.rows(BAG, query, _roots=examples.roots[chosen].tolist(), _times=as_of)
        batch = _batch(task, chosen, examples.roots[chosen], rows)
        _check_sizes(task, examples, batch)
        if len(batch.bags) <= _MAX_BATCH_EDGES:
            return [batch]
        return [*chain.from_iterable(map(read, np.array_split(chosen, 2)))]

    if not task.built_in:
        check_query(reader, BAG, query, _roots=[0], _times=[0])
    reader.progress.report("cutting bags", 0, total)
    # The first few bags tell how many make a good batch.
    [first] = reader.each(read, [groups[0][:_FIRST_BATCH]])
    done, edges = min(len(groups[0]), _FIRST_BATCH), sum(len(batch.bags) for batch in first)
    size = max(1, _BATCH_EDGES * done // (edges + done))
    work = [
        (number, group[start : start + size])
        for number, group in enumerate(groups)
        for start in range(_FIRST_BATCH if number == 0 else 0, len(group), size)
    ]
    batches = [first, *([] for _ in groups[1:])]
    for number, more in reader.each(lambda item: (item[0], read(item[1])), work):
        batches[number] += more
        done += sum(len(batch.examples) for batch in more)
        edges += sum(len(batch.bags) for batch in more)
        # A clear excess is refused as soon as a fair sample shows it.
        if edges > MAX_EDGES or (edges > MAX_EDGES / 50 and edges * total / done > 4 * MAX_EDGES):
            raise LimitError(
                f"{task.file(BAG)} yields more than {MAX_EDGES:,} relationships in all. "
                "Select fewer examples, or follow fewer relationships."
            )
        reader.progress.report("cutting bags", done, total)
    return batches


def _bag_query(task: Task) -> str:
    cases = "".join(
        f"\n  WHEN r:{fragments.name(name)} THEN [{', '.join(fields)}]"
        for name, kind in task.spec.relationships.items()
        if (fields := field_expressions("r", kind))
    )
    return f"""UNWIND range(0, size($_roots) - 1) AS bag
MATCH (root) WHERE id(root) = $_roots[bag]
WITH bag, root, datetime({{epochMillis: $_times[bag]}}) AS as_of
{fragments.subquery("root, as_of", task.bag_cypher)}
UNWIND relationships AS r
WITH bag, r WHERE r IS NOT NULL
WITH bag, r LIMIT {_MAX_BATCH_EDGES + 1}
RETURN type(r), collect(bag), collect(id(r)), collect(id(startNode(r))), collect(id(endNode(r))),
{f"collect(CASE{cases} END)" if cases else "[]"}"""


def _batch(task: Task, chosen: Ints, roots: Ints, rows: list[Any]) -> Batch:
    builder = ElementsBuilder(task.file(TOML))
    for name, bags, *_, fields in rows:
        builder.add(name, task.spec.relationships.get(name), len(bags), list(zip(*fields, strict=True)))
    bags, relationships, starts, ends = (
        np.fromiter(chain.from_iterable(row[column] for row in rows), np.int64) for column in range(1, 5)
    )
    nodes, places = np.unique(np.concatenate([roots, starts, ends]), return_inverse=True)
    own, sources, targets = np.split(places.astype(np.int32), [len(roots), len(roots) + len(bags)])
    return Batch(chosen, nodes, own, bags.astype(np.int32), sources, targets, relationships, builder.build())


def _check_sizes(task: Task, examples: Examples, batch: Batch) -> None:
    sizes = np.bincount(batch.bags, minlength=1)
    if sizes.max() <= MAX_BAG_EDGES:
        return
    commonest = np.bincount(batch.edges.types[batch.bags == sizes.argmax()]).argmax()
    raise LimitError(
        f"{task.file(BAG)} yields more than {MAX_BAG_EDGES:,} relationships for the example "
        f"{examples.ids[batch.examples[sizes.argmax()]]!r}, mostly {batch.edges.type_names[commonest]}. "
        "It follows a hub. End the pattern at the hub, and declare `identity = true` to learn from it."
    )


def fetch_nodes(reader: Reader, batches: list[Batch]) -> Nodes:
    spec = reader.task.spec
    wanted = np.sort(np.concatenate([batch.nodes for batch in batches]))
    wanted = wanted[np.diff(wanted, prepend=-1) > 0]
    chunks = np.array_split(wanted, len(wanted) // _BATCH_NODES + 1)
    query = _node_query(reader.task)
    builder = ElementsBuilder(reader.task.file(TOML))
    # In arrays, which the garbage collector does not walk through again and again as it would growing lists.
    ids: list[Ints] = []
    keys: list[Texts] = []
    names: list[Texts] = []
    label_sets = set()
    for rows in reader.each(lambda chunk: reader.rows(TOML, query, _nodes=chunk.tolist()), chunks):
        for labels, more_ids, more_keys, more_names, fields in rows:
            name = spec.node_type(labels)
            builder.add(name, spec.nodes.get(name), len(more_ids), list(zip(*fields, strict=True)), labels)
            label_sets.add(tuple(sorted(labels)))
            ids.append(np.array(more_ids, np.int64))
            keys.append(np.array(more_keys, object))
            names.append(np.array(more_names, object))
        reader.progress.report("reading nodes", builder.count, len(wanted))
    if builder.count < len(wanted):
        raise UnavailableError("Nodes were deleted from the graph while their bags were being read.")
    places = np.argsort(np.concatenate(ids))
    return Nodes(builder.build(), np.concatenate(keys), np.concatenate(names), label_sets, wanted, places)


def _node_query(task: Task) -> str:
    keys, names, fields = [], [], []
    for label, kind in task.spec.nodes.items():
        when = f"\n  WHEN n:{fragments.name(label)} THEN "
        keys.append(when + fragments.node_key("n", kind))
        names.append(
            when + ("null" if kind.name is None else f"toStringOrNull(n.{fragments.name(kind.name)})")
        )
        wanted = field_expressions("n", kind)
        fields.append(when + (f"[{', '.join(wanted)}]" if wanted else "null"))
    key, name, values = (f"CASE{''.join(cases)} END" if cases else "null" for cases in (keys, names, fields))
    return f"""UNWIND $_nodes AS node
MATCH (n) WHERE id(n) = node
RETURN labels(n), collect(node), collect(coalesce({key}, elementId(n))), collect(coalesce({name}, '')),
collect({values})"""

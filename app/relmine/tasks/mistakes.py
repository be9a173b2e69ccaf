"""What looks wrong with a task that does give bags."""

import difflib
from collections.abc import Iterable, Iterator

import numpy as np

from relmine.bags.bagset import BagSet, Column
from relmine.bags.schema import AGE
from relmine.contract.base import Notice
from relmine.judge.leaks import record_leaks
from relmine.tasks.cut import Cut
from relmine.tasks.examples import Examples
from relmine.tasks.giveaways import SUSPECT_VALUE_GAP, category_separation, separation
from relmine.tasks.reader import Reader
from relmine.tasks.spec import Spec
from relmine.tasks.task import BAG, TOML

# A node other than the root that has this many relationships inside one bag is being followed as a hub.
HUB_EDGES = 100


def likely_mistakes(reader: Reader, examples: Examples, cut: Cut) -> list[Notice]:
    task, bags = reader.task, cut.bags
    notices = [
        *_classes(examples),
        *cut.observed.notices,
        *_root_leaks(bags),
        *_future(cut),
        *_hubs(bags),
        *(record_leaks(bags) if {0, 1} <= set(bags.labels.tolist()) else []),
    ]
    if not len(bags.sources):
        message = (
            f"All {len(bags):,} bags hold only their root. Check the types and directions in {BAG}, and that "
            "`as_of` is late enough for anything to have happened."
        )
        notices.append(Notice(code="empty_bags", message=message))
    if not task.built_in:
        notices += _unknown_names(reader)
        notices += _undeclared(task.spec, bags)
    return notices


def _classes(examples: Examples) -> Iterator[Notice]:
    for label, name in (1, "positive"), (0, "negative"):
        if not (examples.labels[examples.selected] == label).any():
            message = f"No selected example is {name}, and mining needs both classes. Check `label`."
            yield Notice(code="one_class", message=message)


def _root_leaks(bags: BagSet) -> Iterator[Notice]:
    assert bags.roots is not None
    bag_of_root = np.full(len(bags.node_types), -1, np.int32)
    bag_of_root[bags.roots] = np.arange(len(bags))
    for attribute, column in bags.node_columns.items():
        if _separation(column.take(bag_of_root), bags) < SUSPECT_VALUE_GAP:
            continue
        if attribute == AGE and bags.schema.age_unit:
            message = (
                "`as_of` gives the label away: the root's age at `as_of` all but decides the label. Choose "
                "`as_of` by one rule for both classes."
            )
            yield Notice(code="leak_as_of", message=message)
        else:
            message = (
                f"The root's {attribute!r} all but decides the label. If it is the label, or is recorded "
                f"with it, remove it from {TOML}."
            )
            yield Notice(code="leak_label", message=message)


def _separation(column: Column, bags: BagSet) -> float:
    values = np.full(len(bags), np.nan)
    values[column.owners] = column.values
    if column.categories is None:
        return separation(values, bags.labels)
    return category_separation(np.nan_to_num(values + 1).astype(np.int64), bags.labels)


def _future(cut: Cut) -> Iterator[Notice]:
    if late := cut.observed.late:
        listed = ", ".join(f"{count:,} {name}" for name, count in late.most_common())
        message = (
            f"{BAG} yields elements from the future, dated at or after `as_of`: {listed}. They were left out "
            "of the bags. A WHERE on their dates would spare fetching them."
        )
        yield Notice(code="future_elements", message=message)


def _hubs(bags: BagSet) -> Iterator[Notice]:
    """For each type, the node with most relationships in a bag, if that node is in many bags."""
    assert bags.roots is not None and bags.node_entities is not None
    degrees = np.bincount(np.concatenate([bags.sources, bags.targets]), minlength=len(bags.node_types))
    degrees[bags.roots] = 0
    shared = np.bincount(bags.node_entities)[bags.node_entities]
    hubs = np.flatnonzero((degrees >= HUB_EDGES) & (shared >= 3))
    for code in np.unique(bags.node_types[hubs]):
        hub = max(hubs[bags.node_types[hubs] == code], key=degrees.__getitem__)
        entity, bag = bags.node_entities[hub], bags.ids[bags.node_graphs[hub]]
        commonest = np.bincount(bags.edge_types[(bags.sources == hub) | (bags.targets == hub)]).argmax()
        message = (
            f"{BAG} follows a hub: the {bags.node_type_names[code]} "
            f"{bags.entity_names[entity] or bags.entity_keys[entity]!r} is in {shared[hub]:,} of the "
            f"{len(bags):,} bags checked, and brings {degrees[hub]:,} relationships, mostly "
            f"{bags.edge_type_names[commonest]}, into that of {bag!r}. "
            "End the pattern at the hub, and declare `identity = true` to learn from it."
        )
        yield Notice(code="hub", message=message)


def _unknown_names(reader: Reader) -> Iterator[Notice]:
    """Cypher takes a misspelt name for something that is merely absent."""
    spec = reader.task.spec
    properties = {name for kind in spec.nodes.values() for name in (kind.id, kind.name) if name}
    for kind in *spec.nodes.values(), *spec.relationships.values():
        properties |= {*kind.values.values(), *kind.dates.values()}
    groups: list[tuple[str, str, Iterable[str]]] = [
        ("label", "labels", spec.nodes),
        ("relationship type", "relationshipTypes", spec.relationships),
        ("property", "propertyKeys", sorted(properties)),
    ]
    for noun, procedure, declared in groups:
        existing = {name: name.lower() for (name,) in reader.graph.read(f"CALL db.{procedure}()")}
        for name in declared:
            if name not in existing:
                close = difflib.get_close_matches(name.lower(), existing.values(), 1)
                hint = "".join(f" Is it {other!r}?" for other in existing if [existing[other]] == close)
                message = f"{TOML} names the {noun} {name!r}, which the graph does not have.{hint}"
                yield Notice(code="unknown_name", message=message)


def _undeclared(spec: Spec, bags: BagSet) -> Iterator[Notice]:
    if bags.as_of is None:
        return
    undated = [
        name
        for kinds, names in ((spec.nodes, bags.node_type_names), (spec.relationships, bags.edge_type_names))
        for name in names
        if name not in kinds or kinds[name].date is None
    ]
    if undated:
        yield Notice(code="undated_kinds", message=undated_kinds(undated))


def undated_kinds(names: list[str]) -> str:
    return (
        f"These kinds have no date, so they count as always known: {', '.join(names)}. That is right only if "
        f"none is added after `as_of`, other than with a dated node. Give a kind its `date` in {TOML}."
    )

"""The bags that a structure covers, and the objects in them that match it."""

import heapq
from dataclasses import replace
from functools import partial

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Ints, Mask
from relmine.bags.parts import structure_from_json
from relmine.contract.mine import Example, Finding, Match, MatchedNode, MatchPage
from relmine.errors import InputError
from relmine.search.matching import Matcher

# The artifact of a mine from which its pages of matches are read.
COVERED_BAGS = "covered.npz"


def match_page(bags: BagSet, finding: Finding, cursor: str | None = None, limit: int = 50) -> MatchPage:
    """One page of the covered bags. `cursor` is the `next` of the page before."""
    if cursor is not None and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 12):
        raise InputError(f"{cursor[:40]!r} is not the `next` of a page.")
    if limit < 1:
        raise InputError("The `limit` of a page must be 1 or more.")
    structure = structure_from_json(finding.parts)
    covered = _in_order(bags, Matcher(bags).covers([structure])[0], finding.favours == "positive")
    start = int(cursor or 0)
    page = bags.take(np.array(covered[start : start + limit], np.int64))
    items = []
    if len(page):
        matcher = Matcher(page)
        for bag in range(len(page)):
            places = matcher.matched_nodes(structure, bag) or []
            parts = [[[_node(page, node) for node in place] for place in part] for part in places]
            items.append(Match(**dict(_example(page, bag)), parts=parts))
    more = start + limit < len(covered)
    return MatchPage(items=items, next=str(start + limit) if more else None, total=len(covered))


def examples(bags: BagSet, covered: Mask, positive: bool, count: int = 5) -> list[Example]:
    """The first few covered bags of the favoured class."""
    favoured = np.flatnonzero(covered & (bags.labels == positive)).tolist()
    return [_example(bags, bag) for bag in heapq.nsmallest(count, favoured, partial(_by_id, bags))]


def covered_only(bags: BagSet, covered: Mask) -> BagSet:
    """The covered bags, without the names that only the others use. It is all that `match_page` needs."""
    bags = bags.take(np.flatnonzero(covered))
    if bags.node_entities is None:
        return bags
    used: Ints = np.unique(bags.node_entities[bags.node_entities >= 0])
    return replace(
        bags,
        node_entities=np.where(bags.node_entities < 0, -1, np.searchsorted(used, bags.node_entities)),
        entity_keys=[bags.entity_keys[entity] for entity in used.tolist()],
        entity_names=[bags.entity_names[entity] for entity in used.tolist()],
    )


def _in_order(bags: BagSet, chosen: Mask, positive: bool) -> list[int]:
    later = (bags.labels != positive).tolist()
    return sorted(np.flatnonzero(chosen).tolist(), key=lambda bag: (later[bag], _by_id(bags, bag)))


def _by_id(bags: BagSet, bag: int) -> tuple[bool, str | int]:
    return isinstance(bags.ids[bag], str), bags.ids[bag]


def _example(bags: BagSet, bag: int) -> Example:
    root = -1 if bags.roots is None else int(bags.roots[bags.bag_graphs[bag]])
    name = _node(bags, root).name if root >= 0 else None
    label = None if bags.labels[bag] == UNLABELLED else int(bags.labels[bag])
    return Example(id=bags.ids[bag], name=name or str(bags.ids[bag]), label=label)


def _node(bags: BagSet, node: int) -> MatchedNode:
    entity = -1 if bags.node_entities is None else int(bags.node_entities[node])
    graph = int(np.searchsorted(bags.graph_nodes, node, "right")) - 1
    return MatchedNode(
        type=bags.node_type_names[bags.node_types[node]],
        id=bags.entity_keys[entity] if entity >= 0 else None,
        name=(bags.entity_names[entity] or None) if entity >= 0 else None,
        position=node - int(bags.graph_nodes[graph]),
    )

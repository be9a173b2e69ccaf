"""A structure's Cypher returns what the matcher covers, for every kind of structure."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import orjson

from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, PartEdge, PartNode
from relmine.tasks.extract import extraction
from relmine.tasks.query import structure_cypher

# Chance seldom closes one: a customer ordered a product that they like.
RING = Part(
    (PartNode("Customer"), PartNode("Order"), PartNode("Product")),
    (PartEdge(0, 1, "PLACED"), PartEdge(1, 2, "HOLDS"), PartEdge(0, 2, "LIKES")),
    directed=True,
    rooted=True,
)


def random_conditions(chance, columns, owner, odds):
    """Conditions that the owner meets, each at the very edge of failing."""
    conditions = []
    for name, column in columns.items():
        if (values := column.values[column.owners == owner].tolist()) and chance.random() < odds:
            value = chance.choice(values)
            if column.categories is None:
                conditions.append(Condition(name, chance.choice([">=", "<=", "="]), value))
            else:
                conditions.append(Condition(name, "=", column.categories[int(value)]))
    return tuple(conditions)


def random_part(chance, bags, bag, rooted):
    """A connected piece of one bag."""
    nodes = [bags.roots[bag] if rooted else chance.randrange(*bags.graph_nodes[bag : bag + 2])]
    edges = []
    for _ in range(chance.randrange(4)):
        ends = {e: {bags.sources[e], bags.targets[e]} for e in range(*bags.graph_edges[bag : bag + 2])}
        touching = [edge for edge in ends if edge not in edges and ends[edge] & set(nodes)]
        closing = [edge for edge in touching if ends[edge] <= set(nodes)]
        if touching:
            edges.append(chance.choice(closing if closing and chance.random() < 0.5 else touching))
            nodes += ends[edges[-1]] - set(nodes)
    part = Part(
        tuple(
            PartNode(
                bags.node_type_names[bags.node_types[node]],
                random_conditions(chance, bags.node_columns, node, 0.1),
            )
            for node in nodes
        ),
        tuple(
            PartEdge(
                nodes.index(bags.sources[edge]),
                nodes.index(bags.targets[edge]),
                bags.edge_type_names[bags.edge_types[edge]],
                random_conditions(chance, bags.edge_columns, edge, 0.2),
            )
            for edge in edges
        ),
        directed=True,
        rooted=rooted,
    )
    if len(nodes) > 1 and chance.random() < 0.35:
        anchor = 0 if rooted else chance.randrange(len(nodes))
        counted = chance.choice([node for node in range(len(nodes)) if node != anchor])
        return replace(part, anchor=anchor, counted=counted, at_least=2)
    return part


def kinds_of(structure):
    kinds = {"several parts"} if len(structure) > 1 else set()
    for part in structure:
        pairs = [frozenset((edge.source, edge.target)) for edge in part.edges]
        kinds.add(("rooted" if part.rooted else "unrooted") + (" count" if part.counted is not None else ""))
        kinds |= {"loop"} if any(len(pair) == 1 for pair in pairs) else set()
        kinds |= {"parallel"} if len(set(pairs)) < len(pairs) else set()
        kinds |= {"ring"} if len({pair for pair in pairs if len(pair) == 2}) >= len(part.nodes) else set()
        kinds |= {node.type for node in part.nodes}
        kinds |= {condition.attribute for node in part.nodes for condition in node.conditions}
        kinds |= {f"edge {condition.attribute}" for edge in part.edges for condition in edge.conditions}
    return kinds


def returned(graph, found, structure):
    cypher, params = structure_cypher(found, structure)
    return [row["id"] for row in graph.read(cypher, **orjson.loads(orjson.dumps(params)))]


def telling_structures(bags, each):
    """Random structures that cover some bags and not others, with `each` of every kind if it can be had."""
    chance, matcher, seen = random.Random(0), Matcher(bags), Counter()

    def drawn():
        bag, rooted = chance.randrange(len(bags)), chance.random() < 0.7
        return tuple(random_part(chance, bags, bag, rooted) for _ in range(chance.choice([1, 1, 2])))

    for structure in [(RING,), *(drawn() for _ in range(1500))]:
        if any(seen[kind] < each for kind in kinds_of(structure)):
            covered = np.flatnonzero(matcher.covers([structure])[0])
            if 1 < len(covered) < len(bags):
                seen.update(kinds_of(structure))
                yield structure, [bags.ids[bag] for bag in covered]


def test_every_kind_of_structure(shop, empty_graph, context, task_of):
    found = extraction(task_of(), {}, context)
    tested = set()
    for structure, ids in telling_structures(found.bags, each=1):
        assert returned(empty_graph, found, structure) == ids, structure
        tested |= kinds_of(structure)
    shapes = {
        "rooted",
        "unrooted",
        "rooted count",
        "unrooted count",
        "several parts",
        "loop",
        "parallel",
        "ring",
    }
    edge_attributes = {f"edge {name}" for name in found.bags.edge_columns}
    assert tested == shapes | edge_attributes | {*found.bags.node_columns, *found.bags.node_type_names}


def test_a_sample_gives_a_query_that_is_exact_for_all_the_examples(shop, empty_graph, context, task_of):
    toml = '[nodes.Order]\ndate = "placed"\n[nodes.Product]\nproperties = ["sizes"]'
    task = task_of(
        toml, "MATCH (c:Customer) RETURN c AS root, c.number AS id, c.left AS label, c.checked AS as_of"
    )
    one = extraction(task, {}, context, balance=1)
    bags = extraction(task, {}, context).bags
    for conditions in (), (Condition("sizes", ">=", 3),):
        structure = (Part((PartNode("Product", conditions),), directed=True),)
        ids = [bags.ids[bag] for bag in np.flatnonzero(Matcher(bags).covers([structure])[0])]
        assert returned(empty_graph, one, structure) == ids and len(ids) > 2


def test_an_edited_structure_cannot_reach_an_undeclared_property_or_the_query(
    shop, empty_graph, context, task_of
):
    found = extraction(task_of(), {}, context)
    for node in (
        PartNode("Customer", (Condition("secret", "=", 1),)),
        PartNode("Customer", (Condition("tags", "=", "a' OR true OR '"),)),
        PartNode("Customer", (Condition("labels", "=", "Churned"),)),
        PartNode("Customer` OR true OR root:`Customer"),
        PartNode("Customer\\u0060 OR true OR root:\\u0060Customer"),
    ):
        assert returned(empty_graph, found, (Part((node,), directed=True, rooted=True),)) == []

"""Generated bags in which three independent structures raise the chance of the label, among much noise."""

import random

import numpy as np

from relmine.bags.jsonl import parse_bags
from relmine.bags.parts import structure_from_json
from relmine.contract.mine import MineRequest
from relmine.judge.simpler import size
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.search.matching import Matcher
from relmine.structures import Condition, Part, PartEdge, PartNode

# The chance that each structure makes its bag positive, and that of a bag with none.
STRENGTHS = (0.85, 0.7, 0.6)
BACKGROUND = 0.08


def _branch(*steps, **count):
    """A path from the customer. Each step is an edge's type, a node's type and its conditions."""
    nodes = (PartNode("Customer"), *(PartNode(node, tuple(conditions)) for _, node, *conditions in steps))
    edges = tuple(PartEdge(number, number + 1, step[0]) for number, step in enumerate(steps))
    return Part(nodes, edges, directed=True, rooted=True, **count)


def _motif(types, *links):
    return (Part(tuple(map(PartNode, types)), tuple(PartEdge(*link, "") for link in links)),)


IN_CUSTOMERS = (
    (_branch(("OPENED", "Ticket"), counted=1, at_least=4),),
    (_branch(("BOUGHT", "Product"), ("FROM", "Reseller")),),
    (
        _branch(("USES", "Device", Condition("colour", "=", "red"))),
        _branch(("ON", "Plan", Condition("colour", "=", "blue"))),
    ),
)
IN_MOLECULES = (
    _motif("ABC", (0, 1), (1, 2), (2, 0)),
    _motif("DEFG", (0, 1), (1, 2), (2, 3)),
    _motif("HACE", (0, 1), (0, 2), (0, 3)),
)


def customers(count, seed):
    """Rooted, directed bags with attributes, and the structures that matter in them."""
    return _labelled([_customer(random.Random(f"{seed}/{n}")) for n in range(count)], IN_CUSTOMERS, seed)


def molecules(count, seed):
    """Unrooted, undirected bags, and the structures that matter in them."""
    return _labelled([_molecule(random.Random(f"{seed}/{n}")) for n in range(count)], IN_MOLECULES, seed)


def _labelled(graphs, structures, seed):
    bags = parse_bags({"id": number, "graphs": [graph]} for number, graph in enumerate(graphs))
    rng = np.random.default_rng(seed)
    causes = Matcher(bags).covers(structures) & (rng.random((3, len(bags))) < np.array(STRENGTHS)[:, None])
    return bags.with_labels(causes.any(axis=0) | (rng.random(len(bags)) < BACKGROUND)), structures


def _customer(rng):
    nodes, edges = [], []

    def add(label, parent=None, link=None):
        colour = rng.choice(["red", "green", "blue"])
        nodes.append({"id": len(nodes), "label": label, "size": rng.randrange(100), "colour": colour})
        if parent is not None:
            edges.append({"source": parent, "target": len(nodes) - 1, "label": link})
        return len(nodes) - 1

    add("Customer")
    add("Device", 0, "USES")
    add("Plan", 0, "ON")
    for _ in range(rng.randrange(4, 7) if rng.random() < 0.16 else rng.randrange(4)):
        add(rng.choice(["Agent", "Bot"]), add("Ticket", 0, "OPENED"), "HANDLED_BY")
    for _ in range(rng.randrange(1, 5)):
        add("Reseller" if rng.random() < 0.05 else "Maker", add("Product", 0, "BOUGHT"), "FROM")
    return {"directed": True, "root": 0, "nodes": nodes, "edges": edges}


def _molecule(rng):
    types = rng.choices("ABCDEFGH", k=rng.randrange(12, 20))
    links = [(node, rng.randrange(node)) for node in range(1, len(types))]
    for (part,), share in zip(IN_MOLECULES, (0.16, 0.12, 0.11), strict=True):
        if rng.random() < share:
            # It takes the place of noise, so that neither a bag's size nor its types give it away.
            places = rng.sample(range(len(types)), len(part.nodes))
            for place, node in zip(places, part.nodes, strict=True):
                types[place] = node.type
            del links[-len(part.edges) :]
            links[:0] = [(places[edge.source], places[edge.target]) for edge in part.edges]
    return {
        "nodes": [{"id": number, "label": label} for number, label in enumerate(types)],
        "edges": [{"source": one, "target": other} for one, other in {(min(e), max(e)) for e in links}],
    }


def found_in_simplest_form(result, bags, structures, among=5):
    """For each planted structure, whether a top finding covers the same bags and is no larger."""
    matcher = Matcher(bags)
    top = [structure_from_json(finding.parts) for finding in result.structures[:among]]
    covers = matcher.covers(top)
    return [
        any(
            size(found) <= size(planted) and (mask == wanted).all()
            for found, mask in zip(top, covers, strict=True)
        )
        for planted, wanted in zip(structures, matcher.covers(structures), strict=True)
    ]


def mine_bags(bags, **options):
    return run(MineRequest(**options), Context(bags=bags))


def shuffle_labels(bags, seed):
    return bags.with_labels(np.random.default_rng(seed).permutation(bags.labels))

"""Random small bags, and the slow, obvious meaning of matching and searching. Graphs are node-link dicts."""

import operator
from dataclasses import replace
from itertools import combinations, permutations, product

from scipy.stats import chi2_contingency

from relmine.structures import Condition, Part, PartEdge, PartNode

COMPARE = {"=": operator.eq, ">=": operator.ge, "<=": operator.le}


def random_graph(
    rng, *, directed, nodes, edges, node_types="AB", edge_types="x", tangled=False, attributes=False
):
    def element(types, **fields):
        fields["label"] = rng.choice(types)
        if attributes and rng.random() < 0.7:
            fields["size"] = rng.randrange(3)
        if attributes and "id" in fields and rng.random() < 0.5:
            fields["tag"] = rng.choice(["p", "q", ["p", "q"]])
        return fields

    count = rng.randint(*nodes)
    pairs = list(product(range(count), repeat=2) if tangled else combinations(range(count), 2))
    wanted = rng.randint(*edges) if pairs else 0
    chosen = rng.choices(pairs, k=wanted) if tangled and pairs else rng.sample(pairs, min(wanted, len(pairs)))
    chosen = [rng.sample(pair, 2) for pair in chosen]
    return {
        "directed": directed,
        "multigraph": True,
        "nodes": [element(node_types, id=node) for node in range(count)],
        "edges": [element(edge_types, source=source, target=target) for source, target in chosen],
    }


def meets(element, member):
    def passes(condition):
        values = element.get(condition.attribute, [])
        values = values if isinstance(values, list) else [values]
        return any(COMPARE[condition.op](value, condition.value) for value in values)

    return element["label"] == member.type and all(map(passes, member.conditions))


def matches(part, graph):
    """Every map of the part's nodes that some injective map of its edges goes with. The root is node 0."""
    between = {}
    for number, edge in enumerate(graph["edges"]):
        ends = edge["source"], edge["target"]
        for pair in {ends} if graph["directed"] else {ends, ends[::-1]}:
            between.setdefault(pair, []).append(number)

    def choices(edge, image):
        joining = between.get((image[edge.source], image[edge.target]), [])
        return [number for number in joining if meets(graph["edges"][number], edge)]

    def extend(image):
        placed = [edge for edge in part.edges if max(edge.source, edge.target) < len(image)]
        if not any(
            len(set(edges)) == len(placed) for edges in product(*(choices(edge, image) for edge in placed))
        ):
            return
        if len(image) == len(part.nodes):
            yield image
            return
        for node in graph["nodes"][: 1 if part.rooted and not image else None]:
            if node["id"] not in image and meets(node, part.nodes[len(image)]):
                yield from extend((*image, node["id"]))

    return extend(())


def count_in(images, anchor, counted):
    objects = {}
    for image in images:
        objects.setdefault(image[anchor], set()).add(image[counted])
    return max(map(len, objects.values()), default=0)


def count(part, graph):
    if part.counted is None:
        return int(next(matches(part, graph), None) is not None)
    return count_in(matches(part, graph), part.anchor, part.counted)


def covers(structure, bag):
    return any(all(count(part, graph) >= part.at_least for part in structure) for graph in bag["graphs"])


def shape(part):
    """The same for every numbering of a part."""

    def written(order):
        edges = [((order[edge.source], order[edge.target]), edge) for edge in part.edges]
        return (
            sorted(
                (order[number], node.type, sorted(map(repr, node.conditions)))
                for number, node in enumerate(part.nodes)
            ),
            sorted(
                (list(ends) if part.directed else sorted(ends), edge.type, sorted(map(repr, edge.conditions)))
                for ends, edge in edges
            ),
            () if part.counted is None else (order[part.anchor], order[part.counted], part.at_least),
        )

    orders = (order for order in permutations(range(len(part.nodes))) if not (part.rooted and order[0]))
    return repr(min(map(written, orders)))


def size(structure):
    return sum(
        1
        + len(part.edges)
        + sum(len(each.conditions) for each in part.nodes + part.edges)
        + (part.counted is not None)
        for part in structure
    )


def connected(nodes, edges):
    reached = set(list(nodes)[:1])
    for _ in edges:
        for edge in edges:
            if (ends := {edge["source"], edge["target"]} & set(nodes)) & reached:
                reached |= ends
    return reached == set(nodes)


def subgraphs(graph, max_edges, rooted):
    """Each connected subgraph as a bare part. A rooted one is connected without its root too."""
    pieces = [([node["id"]], ()) for node in graph["nodes"]]
    for length in range(1, max_edges + 1):
        for edges in combinations(graph["edges"], length):
            pieces.append((sorted({edge[end] for edge in edges for end in ("source", "target")}), edges))
    for nodes, edges in pieces:
        if connected(nodes, edges) and (not rooted or (nodes[0] == 0 and connected(nodes[1:], edges))):
            yield Part(
                tuple(PartNode(graph["nodes"][node]["label"]) for node in nodes),
                tuple(
                    PartEdge(nodes.index(e["source"]), nodes.index(e["target"]), e["label"]) for e in edges
                ),
                directed=graph["directed"],
                rooted=rooted,
            )


def conditions_of(elements):
    """For `size` in 0 to 2 and the text `tag`: the tests that some value fails, and equality."""
    sizes = sorted({element["size"] for element in elements if "size" in element})
    tags = {tag for element in elements for tag in element.get("tag", [])}
    return [
        *(Condition("size", ">=", value) for value in sizes[1:]),
        *(Condition("size", "<=", value) for value in sizes[:-1]),
        *(Condition("size", "=", value) for value in (sizes if len(sizes) == 1 else sizes[1:-1])),
        *(Condition("tag", "=", tag) for tag in sorted(tags)),
    ]


def with_conditions(part, graphs, most):
    options = [
        (side, number, condition)
        for side in ("nodes", "edges")
        for number, member in enumerate(getattr(part, side))
        for condition in conditions_of(
            [e for graph in graphs for e in graph[side] if e["label"] == member.type]
        )
    ]
    for length in range(most + 1):
        for chosen in combinations(options, length):
            yield replace(
                part,
                **{
                    side: tuple(
                        replace(
                            member, conditions=tuple(c for *place, c in chosen if place == [side, number])
                        )
                        for number, member in enumerate(getattr(part, side))
                    )
                    for side in ("nodes", "edges")
                },
            )


def every_part(graphs, space):
    """Each part of the space that occurs, with the graphs that it matches."""
    bare = {shape(part): part for graph in graphs for part in subgraphs(graph, space.max_edges, space.rooted)}
    parts = {
        shape(p): p for part in bare.values() for p in with_conditions(part, graphs, space.max_conditions)
    }
    for part in parts.values():
        images = [list(matches(part, graph)) for graph in graphs]
        yield part, frozenset(number for number, found in enumerate(images) if found)
        for anchor, counted in permutations(range(len(part.nodes)), 2) if space.counts else ():
            if not (space.rooted and anchor):
                counts = [count_in(found, anchor, counted) for found in images]
                for at_least in set(counts) - {0, 1}:
                    cover = frozenset(number for number, found in enumerate(counts) if found >= at_least)
                    yield replace(part, anchor=anchor, counted=counted, at_least=at_least), cover


def score(covered, bags, direction):
    tp, fp = (sum(bags[bag]["label"] == label for bag in covered) for label in (1, 0))
    positives, negatives = (sum(bag["label"] == label for bag in bags) for label in (1, 0))
    gap = tp * negatives - fp * positives
    if gap == 0 or direction == ("negative" if gap > 0 else "positive"):
        return 0
    return chi2_contingency([[tp, fp], [positives - tp, negatives - fp]], correction=False).statistic


def best_structures(bags, space, *, plain):
    """The score and size of all that score, best first. Unless plain, only the smallest of each cover."""
    graphs = [graph for bag in bags for graph in bag["graphs"]]
    owners = [number for number, bag in enumerate(bags) for _ in bag["graphs"]]
    labelled = frozenset(graph for graph, owner in enumerate(owners) if bags[owner]["label"] is not None)
    found = [(size([part]), cover & labelled) for part, cover in every_part(graphs, space)]

    def smallest(pairs):
        return [
            (least, cover) for cover, least in {c: s for s, c in sorted(pairs, key=lambda p: -p[0])}.items()
        ]

    if not plain:
        singles = found = smallest(found)
        for _ in range(space.max_parts - 1):
            found = smallest(found + [(a + b, left & right) for a, left in found for b, right in singles])
    found = [(least, frozenset(owners[graph] for graph in cover)) for least, cover in found]
    ranked = [
        (round(score(cover, bags, space.direction), 9), least)
        for least, cover in (found if plain else smallest(found))
    ]
    return sorted((pair for pair in ranked if pair[0]), key=lambda pair: (-pair[0], pair[1]))

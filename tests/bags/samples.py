"""Small bags with every oddity that the readers accept."""

import json
import random

from relmine.bags.jsonl import parse_bags


def graph(nodes, edges=(), directed=False):
    """Nodes are types or whole objects, and edges are (source, target) with an optional type."""
    return {
        "directed": directed,
        "nodes": [
            {"id": number, "label": node} if isinstance(node, str) else {"id": number, **node}
            for number, node in enumerate(nodes)
        ],
        "edges": [dict(zip(("source", "target", "label"), edge, strict=False)) for edge in edges],
    }


def bag(identifier, label, *graphs, **more):
    return {"id": identifier, "label": label, "graphs": list(graphs), **more}


def write_lines(path, bags):
    path.write_text("".join(json.dumps(one) + "\n" for one in bags))
    return path


def odd_records(seed, directed=True, rooted=True, count=30):
    """Self-loops, parallel edges, ids with gaps, missing attributes, lists, empty graphs, several graphs."""
    rng = random.Random(seed)

    def attributes():
        values = {
            "size": rng.choice([1, 2.5, -3, 10**12]),
            "colour": rng.choice(["red", "grün", "=1+1"]),
            "open": rng.random() < 0.5,
            "tags": rng.sample(["a", "b", "c"], rng.randrange(3)),
            "attributes": {"name": rng.choice(["x", "y"])},
        }
        return {name: value for name, value in values.items() if rng.random() < 0.4}

    def odd_graph():
        ids = [7, *rng.sample([100, "n", "o p", 12, 3], rng.randrange(5))] if rng.random() < 0.9 else []
        nodes = [{"id": name, "label": rng.choice("AB"), **attributes()} for name in ids]
        for node in nodes[::2]:
            node["name"] = f"<{node['id']}>"
        edges = [
            {"source": rng.choice(ids), "target": rng.choice(ids), "label": rng.choice("xy"), **attributes()}
            for _ in range(rng.randrange(7) if ids else 0)
        ]
        return {"directed": directed, "multigraph": True, "nodes": nodes, "edges": edges}

    return [
        bag(
            rng.choice([3 * number, f"b{number}"]),
            ["spam", "ham", "ham", None][number % 4],
            *(odd_graph() for _ in range(rng.randrange(1, 4))),
            **({"root": 7, "as_of": f"20{number:02}-01-31T09:30:00+01:00"} if rooted else {}),
        )
        for number in range(count)
    ]


def odd_bags(seed, **options):
    return parse_bags(odd_records(seed, **options))


def edge_list(bags):
    """Each edge as its ends' types and its own."""
    types = [bags.node_type_names[code] for code in bags.node_types]
    return [
        (types[source], bags.edge_type_names[code], types[target])
        for source, code, target in zip(bags.sources, bags.edge_types, bags.targets, strict=True)
    ]


def values(column):
    read = column.values.tolist()
    shown = read if column.categories is None else [column.categories[int(code)] for code in read]
    return list(zip(column.owners.tolist(), shown, strict=True))

"""Generated customers with their purchases, and odd graphs of every kind."""

import random

from relmine.bags.jsonl import parse_bags


def customer(identifier, label, purchases, **more):
    """Each purchase is the attributes of a product."""
    nodes = [{"id": 0, "label": "Customer", "name": f"Customer {identifier}"}]
    nodes += [{"id": number, "label": "Product", **one} for number, one in enumerate(purchases, 1)]
    edges = [{"source": 0, "target": node["id"], "label": "BOUGHT"} for node in nodes[1:]]
    graph = {"directed": True, "nodes": nodes, "edges": edges}
    return {"id": identifier, "label": label, "root": 0, "graphs": [graph], **more}


def shoppers(count, seed=0, noise=0.05, first=0):
    """Positive customers buy mostly expensive books. Neither price nor type tells alone."""
    rng = random.Random(seed)
    records = []
    for number in range(first, first + count):
        keen, purchases = number % 3 == 0, []
        for product in rng.sample(range(60), rng.randint(4, 8)):
            book = rng.random() < 0.5
            dear = rng.random() < (0.95 if book == keen else 0.05)
            price = rng.randint(40, 60) if dear else rng.randint(5, 20)
            purchases.append({"name": f"Item {product}", "type": "book" if book else "disc", "price": price})
        records.append(customer(f"c{number}", int(keen != (rng.random() < noise)), purchases))
    return records


def fans(count, seed=0, dated=False, informative=True):
    """Only the identities of the products tell the label, and only if `informative`."""
    rng = random.Random(seed)
    records = []
    for number in range(count):
        label = rng.randrange(2)
        products = rng.sample(range(label * 70, label * 70 + 130) if informative else range(200), 6)
        when = {"as_of": f"{1990 + number * 20 // count}-01-01"} if dated else {}
        records.append(customer(number, label, [{"name": f"Item {one}"} for one in products], **when))
    return records


def odd_records(seed, directed, rooted, count=25):
    """Loops, parallel edges, missing attributes, lists, empty graphs, and bags of several graphs."""
    rng = random.Random(seed)

    def attributes():
        values = {
            "size": rng.choice([1, 2.5, -3, 40]),
            "colour": rng.choice(["red", "grün", "=1+1"]),
            "tags": rng.sample("abc", rng.randrange(3)),
        }
        return {name: value for name, value in values.items() if rng.random() < 0.6}

    def graph():
        size = rng.randrange(8)
        nodes = [{"id": number, "label": rng.choice("AB"), **attributes()} for number in range(size)]
        edges = [
            {"source": rng.randrange(size), "target": rng.randrange(size), "label": rng.choice("xxy")}
            | attributes()
            for _ in range(rng.randrange(10) if size else 0)
        ]
        return {"directed": directed, "multigraph": True, "nodes": nodes, "edges": edges}

    return [
        {"id": number, "label": number % 2, "graphs": [graph() for _ in range(rng.randint(1, 2))]}
        | ({"root": 0} if rooted else {})
        for number in range(count)
    ]


def odd_bags(seed, directed, rooted, count=25):
    return parse_bags(odd_records(seed, directed, rooted, count))


def rings(count, seed=0):
    """A ring of C with two N on it, which are 4 steps apart in a positive bag and 6 in a negative one."""
    rng = random.Random(seed)
    records = []
    for number in range(count):
        size, marked = rng.randint(13, 18), (0, 4 if number % 2 else 6)
        nodes = [{"id": node, "label": "N" if node in marked else "C"} for node in range(size)]
        edges = [{"source": node, "target": (node + 1) % size} for node in range(size)]
        records.append({"id": number, "label": number % 2, "graphs": [{"nodes": nodes, "edges": edges}]})
    return records

"""A small source that has every type of property, and a way to look at a whole graph."""

from collections import Counter

from relmine.load.state import LOAD_LABEL

MAPPING = """
[tables.customers]
file = "customers.csv"
columns = { id = "text", name = "text", joined = "date", vip = "boolean", tags = "text" }

[tables.products]
file = "products.csv"
columns = { id = "integer", price = "number" }

[tables.purchases]
file = "purchases.csv"
optional = true
columns = { customer = "text", product = "integer", time = "datetime" }

[[nodes]]
label = "Customer"
table = "customers"
key = "id"
index = ["id", "joined"]
properties = { "full `name`" = "name", joined = "joined", vip = "vip", tags = "string_split(tags, '|')" }

[[nodes]]
label = "Shop Product"
table = "products"
key = "id"
properties = ["price"]

[[relationships]]
type = "BOUGHT"
table = "purchases"
start = { label = "Customer", key = "customer" }
end = { label = "Shop Product", key = "product" }
properties = ["time"]
"""
FILES = {
    "shop.toml": MAPPING,
    "customers.csv": (
        "id,name,joined,vip,tags\n"
        'ann,"Ann ""A"", \\ \'}) DELETE n\nthe first",2020-01-31,yes,new|big;one\n'
        "bob,Zoë,2021-06-01,no,\n"
        "cy,,,,old\n"
        ",Nobody,,,\n"
    ),
    "products.csv": "id,price\n1,0.1\n2,1e21\n2,1e21\n",
    "purchases.csv": (
        "customer,product,time\n"
        "ann,1,2022-01-01 10:00:00.25\n"
        "ann,1,2022-01-01 10:00:00.25\n"
        "bob,2,\n"
        "cy,2,2022-03-01 00:00:00\n"
        "dee,1,\n"
    ),
}
CUSTOMERS = [
    {
        "id": "ann",
        "full `name`": 'Ann "A", \\ \'}) DELETE n\nthe first',
        "joined": "Date 2020-01-31",
        "vip": True,
        "tags": ["new", "big;one"],
    },
    {"id": "bob", "full `name`": "Zoë", "joined": "Date 2021-06-01", "vip": False},
    {"id": "cy", "tags": ["old"]},
]
PRODUCTS = [{"id": 1, "price": 0.1}, {"id": 2, "price": 1e21}]
PURCHASES = [
    *[("ann", 1, {"time": "DateTime 2022-01-01T10:00:00.250000000+00:00"})] * 2,
    ("bob", 2, {}),
    ("cy", 2, {"time": "DateTime 2022-03-01T00:00:00.000000000+00:00"}),
]


def write_shop(folder):
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def _plain(properties):
    return {
        name: f"{type(value).__name__} {value}" if hasattr(value, "iso_format") else value
        for name, value in properties.items()
    }


def shop_in(graph):
    """The customers, products and purchases that the graph holds."""
    customers, products = (
        [_plain(node) for (node,) in graph.read(f"MATCH (n:`{label}`) RETURN properties(n) ORDER BY n.id")]
        for label in ("Customer", "Shop Product")
    )
    rows = graph.read(
        "MATCH (a)-[r:BOUGHT]->(b) RETURN a.id, b.id, properties(r) ORDER BY a.id, b.id, r.time"
    )
    return customers, products, [(start, end, _plain(properties)) for start, end, properties in rows]


def everything_in(graph):
    """Every node and relationship but the records of loads, in a form that compares by content."""
    nodes = {
        identity: repr((labels, sorted(properties.items())))
        for identity, labels, properties in graph.read(
            f"MATCH (n:!{LOAD_LABEL}) RETURN collect([elementId(n), labels(n), properties(n)])"
        )[0][0]
    }
    [(relationships,)] = graph.read(
        "MATCH (a)-[r]->(b) RETURN collect([elementId(a), type(r), properties(r), elementId(b)])"
    )
    return Counter(nodes.values()) + Counter(
        (nodes[start], kind, repr(sorted(properties.items())), nodes[end])
        for start, kind, properties, end in relationships
    )

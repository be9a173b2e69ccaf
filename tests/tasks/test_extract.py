"""The extractor against a slow reference that works on the shop's Python objects."""

import math
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import networkx as nx
import numpy as np
import pytest

from relmine.bags.fingerprint import fingerprint
from relmine.errors import InputError, LimitError, NotFoundError
from relmine.tasks import fetch
from relmine.tasks.extract import extract, extraction

DAY = timedelta(1)
NODE_DATES = {"Order": "placed", "Customer": "joined", "Gift `Card`": "issued"}
LINK_DATES = {"PAID WITH": "at", "KNOWS": "since"}
KEYS = {"Customer": "number", "Gift `Card`": "code", "Product": "sku"}


def midnight(day):
    return datetime(day.year, day.month, day.day, tzinfo=UTC)


def age(value, as_of):
    """In days, or None unless it lies wholly before `as_of`."""
    spelt = {2019: date(2019, 12, 31), "2020-02": date(2020, 2, 29)}
    value = spelt.get(value, value)
    if isinstance(value, str):
        value = datetime.fromisoformat(value).replace(tzinfo=UTC)
    elif isinstance(value, int):
        value = datetime.fromtimestamp(value, UTC)
    elif type(value) is date:
        value = midnight(value)
    return (as_of - value) / DAY if value is not None and value < as_of else None


def type_of(labels):
    declared = [label for label in ("Order", "Customer", "Gift `Card`", "Product") if label in labels]
    return declared[0] if declared else ":".join(sorted(labels))


def reference_bag(shop, root):
    """The places of the bag's nodes, and its links."""
    as_of = midnight(shop.nodes[root][1]["checked"])

    def timely(dates, kind, properties):
        return kind not in dates or age(properties[dates[kind]], as_of) is not None

    near = {root} | {end for a, _, b, _ in shop.links if root in (a, b) for end in (a, b)}
    past = {root} | {
        place for place, (labels, own) in enumerate(shop.nodes) if timely(NODE_DATES, type_of(labels), own)
    }
    links = [
        (a, kind, b, own)
        for a, kind, b, own in shop.links
        if {a, b} & near and {a, b} <= past and timely(LINK_DATES, kind, own)
    ]
    graph = nx.Graph([(root, root), *((a, b) for a, _, b, _ in links)])
    reached = nx.node_connected_component(graph, root)
    return reached, [link for link in links if link[0] in reached]


def frozen(kind, attributes):
    pairs = [
        (name, item if isinstance(item, str) else round(item, 6))
        for name, value in attributes.items()
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, str) or (item is not None and math.isfinite(item))
    ]
    return kind, frozenset(pairs)


def reference_content(shop, root, members):
    as_of = midnight(shop.nodes[root][1]["checked"])

    def node(place):
        labels, own = shop.nodes[place]
        kind = type_of(labels)
        found = {"age": age(own[NODE_DATES[kind]], as_of)} if kind in NODE_DATES else {}
        if kind == "Order":
            rush = None if own["rush"] is None else str(own["rush"]).lower()
            found |= {"total": own["total"], "rush": rush, "since_shipping": age(own["shipped"], as_of)}
        if kind == "Customer":
            found |= {"own_age": own["age"], "tags": own["tags"], "zip": str(own["zip"])}
            found["labels"] = ["Member"] * ("Member" in labels)
        if kind == "Product":
            found |= {"aisle": own["aisle"], "sizes": own["sizes"]}
        if kind in ("Customer", "Product"):
            earlier = [
                example["left"]
                for other, (_, example) in enumerate(shop.nodes[:60])
                if example["left"] is not None
                and place in members[other]
                and as_of - 120 * DAY <= midnight(example["checked"]) + 30 * DAY < as_of
            ]
            found |= {"record_hits": sum(earlier), "record_total": len(earlier)}
            found["record_rate"] = sum(earlier) / (len(earlier) + 1) if earlier else None
        return *frozen(kind, found), str(own[KEYS[kind]]) if kind in KEYS else None, place == root

    def link(kind, own):
        found = {"age": age(own[LINK_DATES[kind]], as_of)} if kind in LINK_DATES else {}
        return frozen(kind, found | {"share": own.get("share"), "how": own.get("how")})

    nodes, links = reference_bag(shop, root)
    return Counter(map(node, nodes)), Counter(
        (node(a), link(kind, own), node(b)) for a, kind, b, own in links
    )


def content(bags, bag):
    def attributes(columns, owner):
        return {
            name: [
                value if column.categories is None else column.categories[int(value)]
                for value in column.values[column.owners == owner].tolist()
            ]
            for name, column in columns.items()
        }

    def node(number):
        kind = bags.node_type_names[bags.node_types[number]]
        key = bags.entity_keys[bags.node_entities[number]] if kind in KEYS else None
        return *frozen(kind, attributes(bags.node_columns, number)), key, number == bags.roots[bag]

    def link(number):
        own = frozen(bags.edge_type_names[bags.edge_types[number]], attributes(bags.edge_columns, number))
        return node(bags.sources[number]), own, node(bags.targets[number])

    return (
        Counter(map(node, range(*bags.graph_nodes[bag : bag + 2]))),
        Counter(map(link, range(*bags.graph_edges[bag : bag + 2]))),
    )


def test_bags_equal_the_reference_however_they_are_asked_for(shop, context, task_of, monkeypatch):
    members = [reference_bag(shop, root)[0] for root in range(60)]
    customers = [own for _, own in shop.nodes[:60]]
    selected = [own for own in customers if own["checked"] >= date(2020, 3, 1)]

    def check(bags, ids):
        assert bags.ids == ids
        for bag, root in enumerate(ids):
            assert content(bags, bag) == reference_content(shop, root, members)
            assert bags.labels[bag] == {True: 1, False: 0, None: -1}[customers[root]["left"]]
            assert bags.as_of[bag] == np.datetime64(customers[root]["checked"])
            assert bags.known_at[bag].astype("datetime64[D]") == customers[root]["checked"] + 30 * DAY

    found = extraction(task_of(), {}, context)
    check(found.bags, [own["number"] for own in selected if own["left"] is not None])
    assert found.bags.node_columns["record_hits"].values.max() > 1
    assert found.observed.late["Order"] and found.observed.detached["Product"]
    assert any("Order" in notice.message for notice in found.notices)
    assert "Generated 5" in found.bags.entity_names
    unlabelled = extract(task_of(), {}, context, examples="unlabelled")
    check(unlabelled, [own["number"] for own in selected if own["left"] is None])
    for root in sorted(range(0, 60, 6), key=lambda root: customers[root]["checked"], reverse=True):
        check(extract(task_of(), {}, context, ids=[str(root)]), [root])
    check(extract(task_of(), {}, context, ids=[59, 3, 59, 17]), [59, 3, 17])
    with pytest.raises(NotFoundError, match="no example with the id '60'"):
        extract(task_of(), {}, context, ids=[60])

    # Tiny batches, of which some are cut short and asked for again.
    monkeypatch.setattr(fetch, "_FIRST_BATCH", 3)
    monkeypatch.setattr(fetch, "_BATCH_EDGES", 600)
    monkeypatch.setattr(fetch, "_MAX_BATCH_EDGES", 400)
    monkeypatch.setattr(fetch, "_BATCH_NODES", 40)
    check(extract(task_of(), {}, context, examples="all"), [own["number"] for own in selected])


def test_a_later_label_changes_no_earlier_bag(shop, empty_graph, context, task_of):
    before = extract(task_of(), {}, context)
    empty_graph.write("MATCH (c:Customer) WHERE c.checked >= date('2020-08-01') SET c.left = NOT c.left")
    after = extract(task_of(), {}, context)
    # Those labels are known from 31 August.
    early = before.as_of <= np.datetime64("2020-08-31")
    same = np.array([content(before, bag) == content(after, bag) for bag in range(len(before))])
    assert same[early].all() and not same[~early].all()


def test_shuffling_comes_before_track_records_and_balancing(shop, context, task_of):
    real = extract(task_of(), {}, context)
    shuffled = extract(task_of(), {}, context, shuffle_labels=True, seed=1)
    assert shuffled.ids == real.ids and shuffled.labels.sum() == real.labels.sum()
    assert (shuffled.labels != real.labels).any()
    for attribute, equal in ("record_total", True), ("record_hits", False):
        values = (bags.node_columns[attribute].values for bags in (real, shuffled))
        assert np.array_equal(*values) == equal
    assert fingerprint(extract(task_of(), {}, context, shuffle_labels=True, seed=2)) != fingerprint(shuffled)

    sample = extract(task_of(), {}, context, balance=5, seed=3)
    assert np.bincount(sample.labels).tolist() == [5, 5]
    assert all(content(sample, bag) == content(real, real.ids.index(sample.ids[bag])) for bag in range(10))


ONE = "MATCH (c:Customer) RETURN c AS root, "
MISTAKES = [
    ({"examples": ONE + "c.number AS id"}, "must return the column `label`"),
    ({"examples": ONE + "c.number AS id, true AS label, 1 AS asof"}, "`asof`, which means nothing"),
    ({"examples": ONE + "c.number AS id, 'yes' AS label"}, "true, false or null, not 'yes'"),
    ({"examples": ONE + "1 AS id, true AS label"}, "the id 1 more than once"),
    ({"examples": ONE + "c.nmber AS id, true AS label"}, "`id` that is null"),
    ({"examples": ONE + "c.zip AS id, true AS label"}, "both text and integers"),
    ({"examples": ONE + "c.number AS id, true AS label, c.joined AS as_of"}, "`as_of` is null for"),
    ({"examples": ONE + "c.number AS id, true AS label, 'soon' AS as_of"}, "examples.cypher: Text cannot"),
    ({"examples": ONE + "c.number AS id, true AS label, 1 AS selected"}, "true or false|Boolean"),
    ({"examples": ONE + "c.number AS id, true AS label, 2020 AS as_of, 2019 AS known_at"}, "known before"),
    ({"examples": ONE + "c.number AS id, null AS label"}, "no labelled examples among its 60"),
    ({"examples": ONE + "c.number AS id, true AS label, false AS selected"}, "selects none of its 60"),
    ({"examples": ONE + "c.number AS id, $limit AS label"}, "examples.cypher: Expected parameter.*limit"),
    ({"examples": "MATCH (c:Custmer) RETURN c AS root, 1 AS id, true AS label"}, "returns no examples"),
    ({"examples": "RETURN null AS root, 1 AS id, true AS label"}, "is not a node"),
    ({"examples": "// one\nMATCH (c)\nRETRN c"}, "(?s)examples.cypher: Invalid input.*line 3"),
    ({"bag": "// one\nRETURN nothing AS relationships"}, "(?s)bag.cypher: Variable.*line 2"),
    ({"bag": "RETURN [] AS edges"}, "only `relationships`, not edges"),
    ({"bag": "MATCH (root)--(other) RETURN other AS relationships"}, "bag.cypher: .*Relationship"),
    ({"toml": '[nodes.Order]\ndate = "placed"'}, "must return the column `as_of`"),
    ({"toml": '[nodes.Product]\nid = "sku"\nidentity = true'}, "must return the column `known_at`"),
    ({"toml": '[nodes.Customer]\nproperties = ["zip"]'}, "'zip' holds both numbers and text"),
    ({"toml": '[nodes.Order]\nproperties = ["shipped"]'}, "'shipped' of Order holds a Date"),
    (
        {"toml": '[[requires]]\ncondition = "EXISTS { (:Till) }"\nmessage = "Load the shop."'},
        "^Load the shop.$",
    ),
]


def test_mistakes_are_explained(shop, context, task_of, subtests):
    plain = {"toml": "", "examples": ONE + "c.number AS id, c.left AS label"}
    assert extract(task_of(**plain), {}, context).as_of is None
    for files, message in MISTAKES:
        with subtests.test(message), pytest.raises(InputError, match=message):
            extract(task_of(**plain | files), {}, context)


def test_limits_of_size_name_their_cause(shop, context, task_of, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(LimitError, match=r"example \d+, mostly LIKES.*hub"):
        patch.setattr(fetch, "MAX_BAG_EDGES", 60)
        extract(task_of(), {}, context)
    monkeypatch.setattr(fetch, "MAX_EDGES", 500)
    with pytest.raises(LimitError, match="more than 500 relationships in all"):
        extract(task_of(), {}, context)

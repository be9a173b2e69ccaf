"""`relmine task check` explains the mistakes that still give bags."""

from relmine.tasks import mistakes
from relmine.tasks.check import check_task

EXAMPLES = "MATCH (c:Customer) RETURN c AS root, c.number AS id, c.left AS label, "
HONEST = EXAMPLES + "c.checked AS as_of"
OWN_LINKS = "MATCH (root)-[link:LIKES]->() RETURN link AS relationships"

MISTAKES = [
    (
        {"examples": EXAMPLES + "CASE WHEN c.left THEN c.checked ELSE date('2021-01-01') END AS as_of"},
        "leak_as_of",
        "`as_of` gives the label away",
    ),
    (
        {
            "examples": HONEST
            + ", c.checked + duration({days: CASE WHEN c.left THEN 1 ELSE 90 END}) AS known_at"
        },
        "leak_known_at",
        "different rule",
    ),
    ({"toml": '[nodes.Customer]\nproperties = ["left"]'}, "leak_label", "'left' all but decides"),
    (
        {"toml": '[nodes.Order]\ndate = "placed"', "bag": OWN_LINKS.replace("LIKES", "PLACED")},
        "future_elements",
        " Order. They were left out",
    ),
    ({"bag": "MATCH (root)-[path:LIKES*2]-() RETURN path AS relationships"}, "hub", "the Product"),
    ({"bag": OWN_LINKS.replace("LIKES", "LIKED")}, "empty_bags", "only their root"),
    ({"toml": '[nodes.customer]\nname = "zip"'}, "unknown_name", "Is it 'Customer'?"),
    ({"toml": '[nodes.Product]\nproperties = ["sises"]'}, "unknown_name", "Is it 'sizes'?"),
    ({"examples": HONEST.replace("c.left", "false")}, "one_class", "is positive"),
]


def checked(folder, context, toml="", examples=HONEST, bag=OWN_LINKS):
    for name, text in ("task.toml", toml), ("examples.cypher", examples), ("bag.cypher", bag):
        (folder / name).write_text(text)
    return check_task(str(folder), {}, context)


def test_figures_and_mistakes(shop, context, tmp_path, subtests, monkeypatch):
    monkeypatch.setattr(mistakes, "HUB_EDGES", 5)
    found = checked(tmp_path, context)
    labels = [own["left"] for _, own in shop.nodes[:60]]
    likes = [sum(link[:2] == (root, "LIKES") for link in shop.links) for root in range(60)]
    assert (found.positive, found.negative, found.unlabelled) == tuple(map(labels.count, (True, False, None)))
    assert (found.edges.largest, found.edge_types) == (max(likes), {"LIKES": sum(likes) / 60})
    assert found.first_as_of == str(min(own["checked"] for _, own in shop.nodes[:60]))
    assert len(found.sample["graphs"][0]["edges"]) == likes[found.sample["id"]]
    assert [notice.code for notice in found.warnings] == ["undated_kinds"]
    for files, code, words in MISTAKES:
        with subtests.test(words):
            warnings = checked(tmp_path, context, **files).warnings
            assert any(notice.code == code and words in notice.message for notice in warnings), warnings

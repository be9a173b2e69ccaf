"""Things in a file that are allowed, but that its author may not have meant."""

import unicodedata
from collections.abc import Iterable

from relmine.bags.bagset import BagSet
from relmine.bags.cells import is_number
from relmine.bags.exclusion import suggest
from relmine.contract.base import Notice
from relmine.wording import Wording

# An attribute with more values than this holds names or free text.
_MOST_CATEGORIES = 1000
_FEW_CATEGORIES = 3


def doubts(bags: BagSet) -> list[Notice]:
    return _assumed_class(bags) + _untyped(bags) + _quoted_numbers(bags) + _two_spellings(bags)


def unused_wording(wording: Wording, bags: BagSet) -> list[Notice]:
    return [
        Notice(
            code="unknown_name",
            message=f"The wording has the {noun} type {name!r}, but no bag has. {suggest(name, set(types))}",
        )
        for noun, names, types in (
            ("node", wording.nodes, bags.node_type_names),
            ("edge", wording.edges, bags.edge_type_names),
        )
        for name in names
        if name not in types
    ]


def _assumed_class(bags: BagSet) -> list[Notice]:
    negative, positive = bags.schema.classes
    message = f"{positive!r} is taken as the positive class. Set `positive` to {negative!r} for the other."
    return [Notice(code="positive_assumed", message=message)] if bags.schema.positive_assumed else []


def _untyped(bags: BagSet) -> list[Notice]:
    texts = [name for name, column in bags.node_columns.items() if column.categories is not None]
    if bags.node_type_names != ("",) or not texts or not len(bags.edge_types):
        return []
    likely = max(texts, key=lambda name: len(bags.node_columns[name].owners))
    message = (
        f"No node has a `label`, so all are of one type. If {likely!r} is their type, rename it to `label`: "
        "as an attribute, it counts against `max_conditions`."
    )
    return [Notice(code="untyped_nodes", message=message)]


def _quoted_numbers(bags: BagSet) -> list[Notice]:
    """They stay text, since a code such as 01234 has no size. A few values are as well off that way."""
    names = [
        name
        for name, column in (*bags.node_columns.items(), *bags.edge_columns.items())
        if len(column.categories or ()) > _FEW_CATEGORIES and all(map(is_number, column.categories or ()))
    ]
    message = (
        f"The numbers in {', '.join(map(repr, names[:5]))} are written as text, so only `=` is tried on "
        "them. Write them as numbers to have thresholds tried."
    )
    return [Notice(code="numbers_as_text", message=message)] if names else []


def _two_spellings(bags: BagSet) -> list[Notice]:
    """They are not merged, since case can matter: in SMILES, C and c are different atoms."""
    groups: list[tuple[str, Iterable[str]]] = [
        ("node types", bags.node_type_names),
        ("edge types", bags.edge_type_names),
    ]
    for columns in bags.node_columns, bags.edge_columns:
        groups.append(("attributes", columns))
        groups += [
            (f"values of {name!r}", column.categories)
            for name, column in columns.items()
            if column.categories and len(column.categories) <= _MOST_CATEGORIES
        ]
    pairs = []
    for what, names in groups:
        first: dict[str, str] = {}
        for name in names:
            key = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
            if first.setdefault(key, name) != name:
                pairs.append(f"the {what} {first[key]!r} and {name!r}")
    message = f"These count as different. If they mean the same, spell them alike: {'; '.join(pairs[:5])}."
    return [Notice(code="two_spellings", message=message)] if pairs else []

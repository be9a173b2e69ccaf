"""What to call a node or a bag."""

from relmine.bags.bagset import BagSet


def type_and_name(bags: BagSet, node: int) -> tuple[str, str]:
    """The name is empty if the node has none."""
    entity = -1 if bags.node_entities is None else bags.node_entities[node]
    return bags.node_type_names[bags.node_types[node]], bags.entity_names[entity] if entity >= 0 else ""


def root_name(bags: BagSet, bag: int) -> str | None:
    root = -1 if bags.roots is None else bags.roots[bags.bag_graphs[bag]]
    return (type_and_name(bags, root)[1] or None) if root >= 0 else None

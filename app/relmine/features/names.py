"""A readable name for each feature, such as `mean price of Customer-[BOUGHT]->Product where type = book`."""

from relmine.bags.parts import json_value
from relmine.features.aggregates import Aggregate
from relmine.features.distributions import MEASURES, Categorical, Normal
from relmine.features.paths import Attribute, Filter, TypedPath

_ARROWS = {"out": "-[{}]->", "in": "<-[{}]-", "either": "-[{}]-"}
_FUNCTIONS = {
    "exists": "has {rows}",
    "count": "count of {rows}",
    "share": "share of {rows}",
    "parents": "count of distinct {parent} in {rows}",
    "most": "highest count for one {parent} of {rows}",
    "value": "{attribute} of {rows}",
    "mode": "commonest {attribute} is {value} in {rows}",
}
_MEASURES = {"cosine": "cosine to", "euclidean": "distance to", "likelihood": "log-likelihood under"}
_TARGETS = ("the negative class", "the positive class", "the positive class less the negative")


def aggregate_name(aggregate: Aggregate) -> str:
    path = aggregate.path
    rows, conditions = path_name(path), " and ".join(_filter_name(path, one) for one in aggregate.where)
    if conditions and aggregate.function == "exists" and path.rooted and not path.steps:
        return f"{rows} has {conditions}"
    if conditions:
        rows += f" where {conditions}"
    return _FUNCTIONS.get(aggregate.function, aggregate.function + " {attribute} of {rows}").format(
        rows=rows,
        parent=_node_name(path.steps[-2].node if len(path.steps) > 1 else path.start),
        attribute=aggregate.attribute and _attribute_name(path, aggregate.attribute),
        value=aggregate.value,
    )


def distance_names(distribution: Categorical | Normal) -> list[str]:
    path, attribute = distribution.path, distribution.attribute
    subject = f"{_attribute_name(path, attribute) if attribute else 'identity'} of {path_name(path)}"
    return [f"{subject}: {_MEASURES[measure]} {target}" for measure in MEASURES for target in _TARGETS]


def path_name(path: TypedPath) -> str:
    if path.rooted:
        start = (path.start or "root") if path.steps else f"the {path.start or 'root'}"
    else:
        start = "any node" if path.start is None else _node_name(path.start)
    return start + "".join(_ARROWS[step.way].format(step.edge) + _node_name(step.node) for step in path.steps)


def _node_name(name: str | None) -> str:
    # A bare number, as in "count of 3", would not read as a type.
    return "node" if not name else f"node {name}" if name.lstrip("-").isdigit() else name


def _attribute_name(path: TypedPath, attribute: Attribute) -> str:
    return f"{path.steps[-1].edge or 'edge'}.{attribute.name}" if attribute.on_edge else attribute.name


def _filter_name(path: TypedPath, where: Filter) -> str:
    condition = where.condition
    name = _attribute_name(path, Attribute(condition.attribute, where.on_edge))
    return f"{name} {condition.op} {json_value(condition.value)}"

"""A structure as a Cypher query that returns the examples that it covers.

The query holds the task's own templates, prunes each bag as the extractor does, and then matches inside the
bag's relationships. So it is exact for any template, and its work does not grow with the degree of a hub.
"""

import textwrap
from typing import Any

import numpy as np

from relmine.bags.conditions import owners_meeting
from relmine.bags.schema import AGE, RECORD_ATTRIBUTES
from relmine.structures import Condition, Part, Structure
from relmine.tasks import fragments
from relmine.tasks.ages import GRAINS, INSTANT
from relmine.tasks.extract import Extraction
from relmine.tasks.fragments import NOW, age_test, name
from relmine.tasks.spec import LABELS, Kind, NodeKind

_WHICH = {"labelled": ["label IS NOT NULL"], "unlabelled": ["label IS NULL"], "all": []}


def structure_cypher(extraction: Extraction, structure: Structure) -> tuple[str, dict[str, Any]]:
    """The query, and the values of its parameters."""
    task, columns = extraction.task, extraction.observed.columns
    writer = _Writer(extraction)
    chosen = ["selected"] * ("selected" in columns) + _WHICH[extraction.which]
    moment = f"{fragments.start_of('as_of')}.epochMillis" if "as_of" in columns else "0"
    lines = ["// The task's examples.", fragments.subquery("", task.examples_cypher)]
    lines += _filter(chosen)
    lines.append(f"WITH id, root, datetime({{epochMillis: {moment}}}) AS as_of")
    on_root = [part for part in structure if part.rooted and not part.edges]
    lines += _filter(list(dict.fromkeys(test for part in on_root for test in writer.root_tests(part))))
    if others := [part for part in structure if part not in on_root]:
        lines += ["// Each one's bag, as it was before as_of.", _bag(extraction)]
        if not all(part.rooted for part in others):
            lines.append(_bag_nodes(extraction))
        lines.append("// The structure.")
        lines += _filter(list(dict.fromkeys(test for part in others for test in writer.part_tests(part))))
    return "\n".join([*lines, "RETURN id ORDER BY id"]), writer.params


def _filter(tests: list[str]) -> list[str]:
    return ["WITH * WHERE " + "\nAND ".join(tests)] if tests else []


def _bag(extraction: Extraction) -> str:
    """The template's relationships, pruned again unless the extractor found nothing to prune."""
    spec, template, observed = extraction.task.spec, extraction.task.bag_cypher, extraction.observed
    tests = []
    if observed.late or observed.undated or not extraction.whole:
        if cases := _date_cases("r", spec.relationships):
            tests.append(cases)
        if cases := _date_cases("n", spec.nodes):
            tests.append(f"all(n IN [startNode(r), endNode(r)] WHERE n = root OR {cases})")
    steps = [fragments.subquery("root, as_of", template), "UNWIND relationships AS r", *_filter(tests)]
    return fragments.subquery("root, as_of", "\n".join([*steps, "RETURN collect(DISTINCT r) AS bag"]))


def _date_cases(element: str, kinds: dict[str, Any]) -> str | None:
    tests = {
        label: fragments.known(f"{element}.{name(kind.date)}", kind.date_format) if kind.date else "true"
        for label, kind in kinds.items()
    }
    while tests and tests[next(reversed(tests))] == "true":
        tests.popitem()
    cases = "".join(f"\n  WHEN {element}:{name(label)} THEN {test}" for label, test in tests.items())
    return f"CASE{cases}\n  ELSE true END" if cases else None


def _bag_nodes(extraction: Extraction) -> str:
    """A part without the root could match a piece that pruning has cut off from the bag."""
    reached = ""
    if extraction.observed.detached or not extraction.whole:
        reached = "\n  WITH DISTINCT n WHERE n = root OR EXISTS { MATCH ANY (root)-[r WHERE r IN bag]-+(n) }"
    return (
        "WITH *, COLLECT {\n  UNWIND [root] + [r IN bag | startNode(r)] + [r IN bag | endNode(r)] AS n"
        f"{reached}\n  RETURN DISTINCT n\n}} AS nodes"
    )


class _Writer:
    """Writes the tests of parts, and gathers the values that they need."""

    def __init__(self, extraction: Extraction) -> None:
        self.extraction, self.spec, self.observed = extraction, extraction.task.spec, extraction.observed
        self.params: dict[str, Any] = dict(extraction.params)

    def root_tests(self, part: Part) -> list[str]:
        return self._node_tests(part, 0, "root")

    def part_tests(self, part: Part) -> list[str]:
        start = 0 if part.rooted else part.anchor
        variables = [f"n{node}" for node in range(len(part.nodes))]
        if part.rooted:
            variables[0] = "root"
        tests = self._node_tests(part, start, variables[start])
        if part.edges:
            steps = textwrap.indent("\n".join(self._steps(part, start, variables)), "  ")
            if part.counted is None or part.at_least <= 1:
                tests.append(f"EXISTS {{\n{steps}\n  RETURN true\n}}")
            else:
                counted = variables[part.counted]
                tests.append(f"COUNT {{\n{steps}\n  RETURN DISTINCT {counted}\n}} >= {part.at_least}")
        return tests if part.rooted else [f"any({variables[start]} IN nodes WHERE {' AND '.join(tests)})"]

    def _steps(self, part: Part, start: int, variables: list[str]) -> list[str]:
        """One step for each edge, each from a node that is already bound."""
        bound, waiting, lines = [start], list(enumerate(part.edges)), []
        done: list[tuple[str, object]] = []
        while waiting:
            number, edge = next(item for item in waiting if {item[1].source, item[1].target} & set(bound))
            waiting.remove((number, edge))
            variable, place = f"e{number + 1}", (edge.type, {edge.source, edge.target})
            tests = [f"{variable} <> {other}" for other, other_place in done if other_place == place]
            done.append((variable, place))
            kind = self.spec.relationships.get(edge.type)
            tests += [self._condition(variable, edge.type, kind, condition) for condition in edge.conditions]
            for node in {edge.source, edge.target} - set(bound):
                tests += self._node_tests(part, node, variables[node])
                tests += [
                    f"{variables[node]} <> {variables[other]}"
                    for other in bound
                    if part.nodes[other].type == part.nodes[node].type
                ]
                bound.append(node)
            arrow = f"-[{variable}:{name(edge.type or ' ')}]-{'>' if part.directed else ''}"
            lines.append(
                f"UNWIND bag AS {variable} MATCH ({variables[edge.source]}){arrow}({variables[edge.target]})"
            )
            if tests:
                lines.append("WHERE " + "\n  AND ".join(tests))
        return lines

    def _node_tests(self, part: Part, node: int, variable: str) -> list[str]:
        wanted = part.nodes[node]
        kind = self.spec.nodes.get(wanted.type)
        tests = self._type_tests(wanted.type, variable)
        for condition in wanted.conditions:
            if condition.attribute in RECORD_ATTRIBUTES and kind is not None and kind.identity:
                tests.append(self._record(part, node, fragments.node_key(variable, kind), condition))
            else:
                may_be_root = node == 0 or not part.rooted
                tests.append(self._condition(variable, wanted.type, kind, condition, may_be_root))
        return tests

    def _type_tests(self, wanted: str, variable: str) -> list[str]:
        seen = [list(labels) for labels in self.observed.label_sets]
        if wanted not in self.spec.nodes:
            labels = next(
                (labels for labels in seen if self.spec.node_type(labels) == wanted), [wanted or " "]
            )
            return [
                *(f"{variable}:{name(label)}" for label in labels),
                f"size(labels({variable})) = {len(labels)}",
            ]
        declared = list(self.spec.nodes)
        rivals = [
            label
            for label in declared[: declared.index(wanted)]
            if not self.extraction.whole or any(label in labels and wanted in labels for labels in seen)
        ]
        return [f"{variable}:{name(wanted)}", *(f"NOT {variable}:{name(label)}" for label in rivals)]

    def _condition(
        self, element: str, type_name: str, kind: Kind | None, condition: Condition, may_be_root: bool = False
    ) -> str:
        attribute, value = condition.attribute, condition.value
        if kind is None or (isinstance(value, str) and condition.op != "="):
            return "false"
        if attribute == LABELS and isinstance(kind, NodeKind) and value in kind.labels:
            return f"{element}:{name(str(value))}"
        if attribute in kind.dates and not isinstance(value, str):
            return self._age(element, type_name, kind, condition, may_be_root)
        if attribute not in kind.values or (attribute in kind.categories and not isinstance(value, str)):
            return "false"
        stored = f"{element}.{name(kind.values[attribute])}"
        listed = attribute in self.observed.lists or not self.extraction.whole
        item = "item" if listed else stored
        if not isinstance(value, str):
            test = f"{item} {condition.op} {fragments.number(value)}" + (
                f" AND abs({item}) < Infinity" if listed else ""
            )
        elif attribute in kind.categories or attribute in self.observed.booleans:
            test = f"toString({item}) = {self._parameter('value', value)}"
        else:
            test = f"{item} = {self._parameter('value', value)}"
        return f"any(item IN [] + {stored} WHERE {test})" if listed else test

    def _age(self, element: str, type_name: str, kind: Kind, condition: Condition, may_be_root: bool) -> str:
        """One test for each grain that the date may have. There is seldom more than one."""
        date = f"{element}.{name(kind.dates[condition.attribute])}"
        seen = [grain for *where, grain in self.observed.grains if where == [type_name, condition.attribute]]
        # Only the date of the root, and the further dates of anything, may lie in the future.
        unpruned = condition.attribute != AGE or may_be_root
        tests = {
            grain: age_test(date, kind.date_format, grain, self.spec.age_unit, condition, unpruned)
            for grain in (sorted(seen) if self.extraction.whole and seen else [INSTANT, *GRAINS])
        }
        if len(distinct := set(tests.values())) == 1:
            return distinct.pop()
        cases = "".join(f"\n    WHEN {grain} THEN {test}" for grain, test in tests.items())
        return f"CASE {fragments.grain(date, kind.date_format)}{cases} END"

    def _record(self, part: Part, node: int, key: str, condition: Condition) -> str:
        """The graph holds no track records, so a parameter says who meets the condition at what times."""
        spans, negated = _record_spans(self.extraction, part, node, condition)
        return (
            f"{'none' if negated else 'any'}(span IN coalesce({self._parameter('records', spans)}[{key}], [])"
            f" WHERE span[0] <= {NOW} <= span[1])"
        )

    def _parameter(self, stem: str, value: object) -> str:
        number = 1
        while self.params.get(f"{stem}_{number}", value) != value:
            number += 1
        self.params.setdefault(f"{stem}_{number}", value)
        return f"${stem}_{number}"


def _record_spans(
    extraction: Extraction, part: Part, node: int, condition: Condition
) -> tuple[dict[str, list[list[int]]], bool]:
    """For each entity, the spans of `as_of` in which it meets the condition, or fails it if that is rarer.

    Only entities whose relationships would let them take the node's place are listed.
    """
    bags = extraction.population
    assert bags.node_entities is not None and bags.as_of is not None

    def of_type(names: tuple[str, ...], types: Any, wanted: str) -> Any:
        return types == (names.index(wanted) if wanted in names else -1)

    possible = of_type(bags.node_type_names, bags.node_types, part.nodes[node].type)
    for edge in part.edges:
        if node in (edge.source, edge.target):
            edges = of_type(bags.edge_type_names, bags.edge_types, edge.type)
            touched = np.zeros(len(possible), bool)
            touched[bags.sources[edges]] = touched[bags.targets[edges]] = True
            possible &= touched
    meets = np.zeros(len(possible), bool)
    meets[owners_meeting(bags.node_columns, condition)] = True
    nodes = np.flatnonzero(possible)
    negated = bool(2 * meets[nodes].sum() > len(nodes))
    listed = meets[nodes] != negated
    ever_listed = np.zeros(len(bags.entity_keys), bool)
    ever_listed[bags.node_entities[nodes[listed]]] = True
    nodes = nodes[ever_listed[bags.node_entities[nodes]]]

    times = bags.as_of[np.searchsorted(bags.graph_nodes, nodes, "right") - 1].astype("datetime64[ms]")
    order = np.lexsort((times, bags.node_entities[nodes]))
    nodes, times = nodes[order], times[order].astype(np.int64)
    entities, listed = bags.node_entities[nodes], meets[nodes] != negated
    changes = np.diff(entities * np.int64(2) + listed, prepend=-1, append=-1) != 0
    firsts, lasts = np.flatnonzero(changes[:-1] & listed), np.flatnonzero(changes[1:] & listed)
    spans: dict[str, list[list[int]]] = {}
    for entity, *span in zip(
        entities[firsts].tolist(), times[firsts].tolist(), times[lasts].tolist(), strict=True
    ):
        spans.setdefault(bags.entity_keys[entity], []).append(span)
    return spans, negated

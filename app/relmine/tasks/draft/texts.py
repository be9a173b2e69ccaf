"""The three files of a new task, written to be read and edited."""

import json
import re
import textwrap
from dataclasses import dataclass

from relmine.contract.task import NewTask
from relmine.tasks.draft.outcome import Outcome
from relmine.tasks.draft.roles import Roles
from relmine.tasks.draft.survey import Step, Survey, arrow
from relmine.tasks.draft.walk import HUB_DEGREE, Walk
from relmine.tasks.fragments import name
from relmine.tasks.spec import FORMAT_VERSION, RESERVED_ATTRIBUTES


@dataclass(frozen=True)
class Draft:
    request: NewTask
    survey: Survey
    outcome: Outcome
    walk: Walk
    nodes: dict[str, Roles]
    relationships: dict[str, Roles]


def examples_cypher(draft: Draft) -> str:
    outcome, match = draft.outcome, f"MATCH (root:{name(draft.request.root)})"
    columns = {"id": f"root.{name(outcome.id)}" if outcome.id else "elementId(root)", "label": outcome.label}
    lines, known_at = [match], "as_of + duration($horizon)" if "horizon" in outcome.params else "null"
    if outcome.as_of:
        as_of = outcome.as_of.moment("root") + " + duration($offset)" * ("offset" in outcome.params)
        lines = [f"{match} WHERE root.{name(outcome.as_of.source.name)} IS NOT NULL"]
        lines.append(f"WITH *, {as_of} AS as_of")
        columns["as_of"] = "as_of"
    if outcome.event:
        event = outcome.event.moment("root")
        columns["label"] = f"root.{name(outcome.event.source.name)} IS NOT NULL"
        if outcome.as_of:
            lines[-1] += f", {event} AS event"
            lines += ["// If it has already happened, there is nothing to predict."]
            lines += ["WITH * WHERE event IS NULL OR event >= as_of"]
        if "horizon" in outcome.params:
            latest = f"CALL () {{ {match} RETURN max({event}) AS latest }}"
            lines = ["// A label is unknown while its horizon lies past the latest event.", latest, *lines]
            columns["label"] = f"CASE WHEN {known_at} <= latest THEN coalesce(event < {known_at}, false) END"
    if outcome.as_of or any(roles.identity for roles in draft.nodes.values()):
        columns["known_at"] = known_at
    returned = [key if value == key else f"{value} AS {key}" for key, value in columns.items()]
    return "\n".join([*lines, ",\n       ".join(["RETURN root", *returned]), ""])


def bag_cypher(draft: Draft) -> str:
    if not draft.walk.levels:
        return "RETURN [] AS relationships\n"
    lines, reached = [], ["[root]"]
    for distance, level in enumerate(draft.walk.levels, 1):
        ways = "\nUNION\n".join(_step(draft, step, most, distance) for step, most in level.items())
        lines.append(f"// The nodes {distance} step{'s' * (distance > 1)} from the root.")
        if any(level.values()):
            lines.append("// Where a node has too many earlier neighbours, it is a hub, and none is taken.")
        lines.append(f"WITH *, COLLECT {{\n{textwrap.indent(ways, '  ')}\n}} AS step{distance}")
        reached.append(f"step{distance}")
    types = "|".join(map(name, draft.walk.types))
    past = "".join(
        f"\n  WHEN r:{name(type_name)} THEN {roles.date.is_past('r')}"
        for type_name, roles in draft.relationships.items()
        if roles.date
    )
    past = past and f"WITH r WHERE CASE{past}\n  ELSE true END\n"
    return f"""{chr(10).join(lines)}
// Every relationship among those nodes, so that rings show. A busy node's own are not all looked through.
WITH COLLECT {{ UNWIND {" + ".join(reached)} AS n RETURN DISTINCT n }} AS nodes
UNWIND nodes AS a
WITH *, COUNT {{ (a)-[:{types}]->() }} > size(nodes) AS busy
CALL (a, nodes, busy) {{
  WITH * WHERE NOT busy MATCH (a)-[r:{types}]->(b) WHERE b IN nodes RETURN r
  UNION ALL
  WITH * WHERE busy UNWIND nodes AS b MATCH (a)-[r:{types}]->(b) RETURN r
}}
{past}RETURN collect(r) AS relationships
"""


def _step(draft: Draft, step: Step, most: int | None, distance: int) -> str:
    dates = {"r": draft.relationships[step.type].date, "n": draft.nodes[step.end].date}
    start = "root" if distance == 1 else f"a:{draft.survey.pattern(step.start)}"
    way = arrow(step.type, step.outgoing, "r" if dates["r"] else "")
    match = f"MATCH ({start}){way}(n:{draft.survey.pattern(step.end)})"
    if tests := [date.is_past(element) for element, date in dates.items() if date]:
        match += "\nWHERE " + " AND ".join(tests)
    each = "" if distance == 1 else f"UNWIND step{distance - 1} AS a\n"
    if most is None:
        return f"{each}{match}\nRETURN n"
    limit, beyond = ("$hub_degree", "$hub_degree + 1") if most == HUB_DEGREE else (most, most + 1)
    found = textwrap.indent(f"{match}\nRETURN DISTINCT n LIMIT {beyond}", "  ")
    return (
        f"{each}WITH COLLECT {{\n{found}\n}} AS found WHERE size(found) <= {limit}\n"
        "UNWIND found AS n RETURN n"
    )


def task_toml(draft: Draft) -> str:
    request, outcome = draft.request, draft.outcome
    dates = [roles.date for roles in (*draft.nodes.values(), *draft.relationships.values()) if roles.date]
    head = {
        "format": FORMAT_VERSION,
        "description": f"What predicts {request.label} for each {request.root}?",
        "classes": list(outcome.classes),
    }
    if outcome.as_of:
        in_hours = outcome.params.get("offset", "P")[0].startswith("PT")
        in_years = dates and all(date.is_year for date in dates)
        head["age_unit"] = "years" if in_years else "hours" if in_hours else "days"
    params: dict[str, tuple[object, str]] = dict(outcome.params)
    if any(HUB_DEGREE in level.values() for level in draft.walk.levels):
        params["hub_degree"] = HUB_DEGREE, "A shared node with more neighbours of one kind is not followed."
    lines = [
        "# Only what is declared here is mined. A property is read as it is today, so remove any that is",
        "# written over after the moment of prediction, such as a status or a running total.",
        *_entries(head),
    ]
    if params:
        tables = {key: {"default": default, "description": text} for key, (default, text) in params.items()}
        lines += ["", "[params]", *_entries(tables)]
    for group, kinds in ("nodes", draft.nodes), ("relationships", draft.relationships):
        for kind, roles in kinds.items():
            lines += ["", f"[{group}.{_key(kind)}]", *_entries(_declared(kind, roles, kinds))]
            lines += [f"# Not mined: {_key(name)} ({why})" for name, why in roles.left_out.items()]
            hubs = [step for step in draft.walk.hubs if step.start == kind and group == "nodes"]
            lines += [f"# A hub, not followed: {_value(str(step))}" for step in hubs]
    return "\n".join([*lines, ""])


def _declared(kind: str, roles: Roles, kinds: dict[str, Roles]) -> dict[str, object]:
    """Kinds share their attributes by name, so a name cannot be a number on one and text on another."""
    numbers = {name for other in kinds.values() for name, numeric in other.properties.items() if numeric}

    def attribute(name: str) -> str:
        if name in RESERVED_ATTRIBUTES:
            return f"own_{name}"
        return f"{kind}_{name}" if name in numbers and not roles.properties.get(name) else name

    def listed(names: list[str]) -> object:
        table = {attribute(name): name for name in names}
        return names if list(table) == names else table

    declared = {
        "id": roles.id,
        "name": roles.name,
        "date": roles.date and roles.date.source.name,
        "date_format": roles.date and roles.date.format != "iso" and roles.date.format,
        "kind": roles.kind and attribute(roles.kind),
        "properties": listed(list(roles.properties)),
        "categories": listed(roles.categories),
        "ages": {age: name for name, age in roles.ages.items()},
        "labels": roles.labels,
        "identity": roles.identity,
    }
    return {key: value for key, value in declared.items() if value}


def _entries(table: dict[str, object] | dict[str, dict[str, object]]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items()]


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    """JSON spells text, numbers and lists as TOML does. A TOML writer would drop the comments."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_entries(value))} }}"
    return json.dumps(value, ensure_ascii=False)

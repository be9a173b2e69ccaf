"""Putting a new task together, trying it, and telling its author what was guessed."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from relmine.bags.bagset import UNLABELLED
from relmine.contract.base import Notice
from relmine.contract.task import NewTask, TaskFiles
from relmine.db.connection import Graph
from relmine.errors import InputError
from relmine.pipeline.context import Context
from relmine.tasks.draft.outcome import Outcome, find_outcome
from relmine.tasks.draft.roles import Roles, assign_roles
from relmine.tasks.draft.survey import Survey
from relmine.tasks.draft.texts import Draft, bag_cypher, examples_cypher, task_toml
from relmine.tasks.draft.walk import walk
from relmine.tasks.examples import Examples, read_examples
from relmine.tasks.mistakes import undated_kinds
from relmine.tasks.params import resolve_params
from relmine.tasks.reader import Reader, read_graph
from relmine.tasks.task import BAG, EXAMPLES, TOML, parse_task

# A shared kind with no more nodes than this is a list of categories, which structures may name.
_MOST_NAMED = 100


def new_task(folder: Path, request: NewTask, context: Context) -> tuple[list[str], list[Notice]]:
    """Write the folder. Returns the lines of a summary, and warnings."""
    if taken := [file for file in (TOML, EXAMPLES, BAG) if (folder / file).exists()]:
        raise InputError(f"{folder / taken[0]} exists already. Name a new folder, so that nothing is lost.")

    def read(graph: Graph, _: str) -> tuple[Draft, dict[str, str], Examples]:
        draft = _draft(Survey(graph, request.root, context.progress), request)
        texts = {TOML: task_toml(draft), EXAMPLES: examples_cypher(draft), BAG: bag_cypher(draft)}
        files = TaskFiles(
            name=str(folder), task_toml=texts[TOML], examples_cypher=texts[EXAMPLES], bag_cypher=texts[BAG]
        )
        task = parse_task(files)
        return draft, texts, read_examples(Reader(graph, task, resolve_params(task, {}), context.progress))

    draft, texts, examples = read_graph(context, read)
    if not {0, 1} <= set(examples.labels.tolist()):
        raise InputError(
            f"The {request.root} nodes that have {request.as_of!r} are not of both classes. If only one "
            "class has it, it gives the label away. Otherwise shorten --offset or --horizon."
            if request.as_of
            else f"Every {request.root} has {request.label!r}, so there is only one class."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in texts.items():
            (folder / file).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}.") from None
    warnings = [Notice(code=code, message=message) for code, message in _warnings(draft, examples)]
    return _summary(draft, examples), [*examples.notices, *draft.outcome.notices, *warnings]


def _draft(survey: Survey, request: NewTask) -> Draft:
    outcome, found = find_outcome(survey, request), walk(survey, request.depth)
    dated, barred = outcome.as_of is not None, {request.label: "the label"}
    nodes = {}
    for kind, recurs in found.recurs.items():
        if kind == request.root:
            nodes[kind] = _root_roles(survey, outcome, barred)
            continue
        sample = survey.nodes(kind)
        nodes[kind] = roles = assign_roles(sample, barred, dated=dated, is_node=True)
        roles.labels = [label for label in roles.labels if label not in outcome.telling]
        roles.identity = recurs and roles.id is not None
        if recurs and sample.size <= _MOST_NAMED and roles.kind is None and roles.name:
            roles.kind = roles.name
            roles.categories.append(roles.name)
    relationships = {
        type_name: assign_roles(survey.relationships(type_name), barred, dated=dated, is_node=False)
        for type_name in found.types
    }
    return Draft(request, survey, outcome, found, nodes, relationships)


def _root_roles(survey: Survey, outcome: Outcome, barred: dict[str, str]) -> Roles:
    barred = dict.fromkeys(outcome.telling, "it gives the label away") | barred
    sample = survey.nodes(survey.root)
    roles = assign_roles(sample, barred, dated=outcome.as_of is not None, is_node=True, as_of=outcome.as_of)
    roles.id = outcome.id
    roles.properties.pop(outcome.id or "", None)
    roles.labels = [label for label in roles.labels if label not in outcome.telling]
    return roles


def _summary(draft: Draft, examples: Examples) -> list[str]:
    positive, negative, unlabelled = (np.sum(examples.labels == label) for label in (1, 0, UNLABELLED))
    kinds = draft.nodes | draft.relationships
    rows = {
        "Examples": f"{positive:,} positive, {negative:,} negative, {unlabelled:,} unlabelled",
        "Nodes": ", ".join(draft.nodes),
        "Relationships": ", ".join(draft.relationships),
        "Dated by": ", ".join(f"{kind}.{own.date.source.name}" for kind, own in kinds.items() if own.date),
        "Identities": ", ".join(kind for kind, roles in draft.nodes.items() if roles.identity),
        "Hubs not followed": ", ".join(map(str, draft.walk.hubs)),
    }
    return [f"{title:<18} {text}" for title, text in rows.items() if text]


def _warnings(draft: Draft, examples: Examples) -> Iterator[tuple[str, str]]:
    outcome, root = draft.outcome, draft.request.root
    kinds = [*draft.nodes.items(), *draft.relationships.items()]
    if outcome.telling:
        yield "leak_label", f"Left out, because they give the label away: {', '.join(outcome.telling)}."
    if outcome.as_of is None:
        yield "no_as_of", "Without --as-of nothing is pruned: a bag may hold what came after its outcome."
    elif undated := [kind for kind, roles in kinds if roles.date is None]:
        yield "undated_kinds", undated_kinds(undated)
    for kind, roles in kinds:
        for key, value in roles.misspelt.items():
            yield "odd_date", f"{kind}.{key} looks like a date, but {value!r} is not ISO, so it is not used."
    if missing := draft.survey.counts[root] - len(examples.ids):
        why = f"they have no {draft.request.as_of}" + ", or their event came first" * bool(outcome.event)
        yield "not_examples", f"{missing:,} of the {root} nodes are not examples: {why}."
    if outcome.id is None:
        yield "no_id", f"No property tells every {root} apart, so ids are Neo4j's own, which can change."
    if outcome.as_of and "horizon" not in outcome.params:
        if outcome.event:
            yield (
                "no_horizon",
                "Late examples have had less time for their event. --horizon gives all the same.",
            )
        elif any(roles.identity for roles in draft.nodes.values()):
            yield "no_horizon", "There are no track records until --horizon says when a label is settled."

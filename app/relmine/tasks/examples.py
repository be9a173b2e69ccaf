"""All the examples of a task, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from relmine.bags.bagset import UNLABELLED, Ints, Mask
from relmine.contract.base import Notice
from relmine.errors import InputError, LimitError, NotFoundError
from relmine.tasks import fragments
from relmine.tasks.giveaways import marks_one_class, time_leaks
from relmine.tasks.guard import check_query, check_templates
from relmine.tasks.reader import Reader
from relmine.tasks.task import EXAMPLES, TOML

MAX_EXAMPLES = 5_000_000
MAX_ID_CHARACTERS = 500
# A missing time. As a datetime64 it is NaT.
NEVER = np.iinfo(np.int64).min

_LABELS = {"true": 1, "false": 0, "1": 1, "0": 0, "1.0": 1, "0.0": 0, None: UNLABELLED}


@dataclass(frozen=True)
class Examples:
    """In order of id. Times are in epoch milliseconds."""

    columns: list[str]
    ids: list[str | int]
    roots: Ints  # Neo4j's node ids, which hold only while the graph is unchanged
    labels: Ints
    selected: Mask
    as_of: Ints
    known_at: Ints
    # The labels as they stood at `known_at`.
    known_labels: Ints

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(name): position for position, name in enumerate(self.ids)}

    @cached_property
    def notices(self) -> list[Notice]:
        as_of, known_at = (np.where(times == NEVER, np.nan, times) for times in (self.as_of, self.known_at))
        return time_leaks(as_of, known_at, np.where(self.selected, self.labels, UNLABELLED))

    def find(self, ids: Sequence[str | int], task: str) -> Ints:
        """The positions of these examples, each once. An integer id may be given as text."""
        try:
            return np.array([self._positions[name] for name in dict.fromkeys(map(str, ids))], np.int64)
        except KeyError as error:
            raise NotFoundError(f"The task {task} has no example with the id {error}.") from None

    def shuffled(self, seed: int) -> Examples:
        """With the labels dealt out anew among the selected examples, and among the others."""
        order = np.arange(len(self.ids))
        random = np.random.default_rng(seed)
        for group in self.selected, ~self.selected:
            members = np.flatnonzero(group & (self.labels != UNLABELLED))
            order[members] = random.permutation(members)
        return replace(self, labels=self.labels[order], known_labels=self.known_labels[order])


def missing_data(reader: Reader) -> str | None:
    """The message of the task's first requirement that the graph does not meet."""
    for requirement in reader.task.spec.requires:
        if not reader.task.built_in:
            check_query(reader, TOML, requirement.query)
        rows = reader.rows(TOML, requirement.query)
        if not rows or not rows[0][0]:
            return requirement.message
    return None


def read_examples(reader: Reader) -> Examples:
    reader.progress.report("reading examples")
    if message := missing_data(reader):
        raise InputError(message)
    columns = check_templates(reader)
    query = _query(reader.task.examples_cypher, columns)
    if not reader.task.built_in:
        check_query(reader, EXAMPLES, query)
    [[(groups,)]] = reader.each(lambda query: reader.rows(EXAMPLES, query), [query])
    where = reader.task.file(EXAMPLES)
    if not groups:
        raise InputError(f"{where} returns no examples. Check its labels and properties against the graph.")
    if sum(len(group[0]) for group in groups) > MAX_EXAMPLES:
        raise LimitError(f"{where} returns more than {MAX_EXAMPLES:,} examples.")
    examples = _arrays(groups, columns, where)
    _check_times(examples, where)
    return examples


def _query(template: str, columns: list[str]) -> str:
    """Examples that differ only in their id travel together, which spares most of the work on times."""
    given = {"as_of": "null", "known_at": "null", "known_label": "label", "selected": "true"}
    given |= {column: column for column in columns}
    return f"""{fragments.subquery("", template)}
WITH * LIMIT {MAX_EXAMPLES + 1}
WITH label, {given["known_label"]} AS known_label, {given["selected"]} AS selected,
     {given["as_of"]} AS as_of, {given["known_at"]} AS known_at,
     collect(CASE WHEN id IS :: INTEGER NOT NULL THEN id
                  WHEN id IS :: STRING NOT NULL THEN left(toStringOrNull(id), {MAX_ID_CHARACTERS + 1})
                  ELSE false END) AS ids,
     collect(CASE WHEN root IS :: NODE NOT NULL THEN id(root) ELSE -1 END) AS roots
RETURN collect([ids, roots, left(toString(label), 40), left(toString(known_label), 40), selected = true,
                selected IS :: BOOLEAN, {fragments.start_of("as_of")}.epochMillis,
                {fragments.end_of("known_at")} - 1])"""


def _arrays(groups: list[list[Any]], columns: list[str], where: str) -> Examples:
    id_lists, root_lists, labels, known_labels, selected, are_boolean, as_of, known_at = zip(
        *groups, strict=True
    )
    ids = list(chain.from_iterable(id_lists))
    _check_ids(ids, where)
    order = sorted(range(len(ids)), key=ids.__getitem__)
    ids = [ids[position] for position in order]
    for one, other in pairwise(ids):
        if one == other:
            raise InputError(f"{where} returns the id {one!r} more than once. Each example needs its own.")
    roots = np.fromiter(chain.from_iterable(root_lists), np.int64)[order]
    if roots.min() < 0:
        raise InputError(f"{where}: the `root` of example {ids[roots.argmin()]!r} is not a node.")
    if not all(are_boolean):
        raise InputError(f"{where}: `selected` must be true or false.")
    if unknown := {*labels, *known_labels} - _LABELS.keys():
        raise InputError(
            f"{where}: a label must be true, false or null, not {min(unknown)!r}. "
            "Return a comparison, as in `root.status = 'closed' AS label`."
        )
    group = np.repeat(np.arange(len(groups)), [len(members) for members in id_lists])[order]
    return Examples(
        columns=columns,
        ids=ids,
        roots=roots,
        labels=np.array([_LABELS[label] for label in labels], np.int8)[group],
        known_labels=np.array([_LABELS[label] for label in known_labels], np.int8)[group],
        selected=np.array(selected, bool)[group],
        as_of=np.array([NEVER if time is None else time for time in as_of], np.int64)[group],
        known_at=np.array([NEVER if time is None else time for time in known_at], np.int64)[group],
    )


def _check_ids(ids: list[Any], where: str) -> None:
    kinds = set(map(type, ids))
    if bool in kinds:
        raise InputError(f"{where} returns an `id` that is null, or is neither text nor an integer.")
    if len(kinds) > 1:
        raise InputError(f"{where} returns both text and integers as `id`. Return toString(...) AS id.")
    if str in kinds and max(map(len, ids)) > MAX_ID_CHARACTERS:
        raise LimitError(f"{where} returns an `id` of more than {MAX_ID_CHARACTERS} characters.")


def _check_times(examples: Examples, where: str) -> None:
    undated = np.flatnonzero(examples.as_of == NEVER)
    if "as_of" not in examples.columns and (examples.known_at != NEVER).any():
        raise InputError(f"{where} returns `known_at`, which needs `as_of`, the moment of prediction.")
    if "as_of" in examples.columns and undated.size:
        advice = "Leave those out with WHERE."
        if marks_one_class(examples.as_of != NEVER, examples.labels):
            advice = "Only one class has it, so it gives the label away. Choose it by one rule for both."
        raise InputError(
            f"{where}: `as_of` is null for {len(undated):,} of the examples, such as "
            f"{examples.ids[undated[0]]!r}. {advice}"
        )
    early = np.flatnonzero((examples.known_at != NEVER) & (examples.known_at < examples.as_of))
    if early.size:
        raise InputError(
            f"{where}: the label of {examples.ids[early[0]]!r} is known before its `as_of`, "
            "so there is nothing to predict. `known_at` must not lie before `as_of`."
        )

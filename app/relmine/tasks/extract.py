"""From a task and its parameters to bags."""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Ints
from relmine.bags.sampling import balanced
from relmine.contract.base import Notice
from relmine.contract.source import Scalar
from relmine.db.connection import Graph
from relmine.errors import InputError
from relmine.pipeline.context import Context
from relmine.tasks.cache import BagCache
from relmine.tasks.cut import Cut, Observed, cut_bags
from relmine.tasks.examples import Examples, read_examples
from relmine.tasks.params import resolve_params
from relmine.tasks.reader import Reader, graph_version, read_graph
from relmine.tasks.records import History
from relmine.tasks.task import Task

Which = Literal["labelled", "unlabelled", "all"]

# A template that reads the clock or throws dice gives other bags from the same graph. To match too much here
# only costs the cache.
_UNREPEATABLE = re.compile(
    r"\b(?:(?:local)?(?:date|time|datetime)\s*(?:\(\s*(?:\)|\{\s*timezone)"
    r"|\.\s*(?:realtime|statement|transaction|truncate\s*\([^,)]*\)))"
    r"|(?:timestamp|rand|randomuuid)\s*\(|apoc\s*\.)",
    re.IGNORECASE,
)
_WARM_TASKS = 4


@dataclass(frozen=True)
class Extraction:
    task: Task
    # With defaults filled in, and `today` resolved.
    params: dict[str, Scalar]
    which: Which
    bags: BagSet
    # The bags that `bags` were drawn from, if the task has track records. Otherwise `bags` themselves.
    population: BagSet
    observed: Observed
    # Whether `observed` is of all the examples that `which` names, and not of a few.
    whole: bool

    @property
    def notices(self) -> list[Notice]:
        return self.observed.notices


@dataclass
class _Warm:
    """What look-ups by id keep between calls, for as long as the graph is unchanged."""

    version: str
    examples: Examples
    history: History | None = None


_warm: dict[str, _Warm] = {}
_warm_lock = threading.Lock()


def extract(task: Task, params: Mapping[str, Scalar], context: Context, **options: Any) -> BagSet:
    """The bags of `extraction`, which takes the same options."""
    return extraction(task, params, context, **options).bags


def extraction(
    task: Task,
    params: Mapping[str, Scalar],
    context: Context,
    *,
    ids: Sequence[str | int] | None = None,
    examples: Which = "labelled",
    unselected: bool = False,
    balance: int | None = None,
    seed: int = 0,
    shuffle_labels: bool = False,
) -> Extraction:
    """The bags of the selected examples in order of id, or those of `ids`, selected or not, in that order.

    `unselected` takes the others too. Labels are shuffled before track records are computed from them.
    """
    values = resolve_params(task, params)
    repeatable = not _UNREPEATABLE.search(f"{task.examples_cypher}\n{task.bag_cypher}")
    # Track records need nearly all the bags anyway. Without them, only the sample is fetched.
    sample = balance if ids is None and not task.spec.identities else None
    subject = repr(
        (context.settings.neo4j_username, task.digest, task.remote, values, shuffle_labels and (seed,))
    )

    def read(graph: Graph, version: str) -> Cut:
        reader = Reader(graph, task, values, context.progress)

        def all_examples() -> Examples:
            found = read_examples(reader)
            return found.shuffled(seed) if shuffle_labels else found

        def may_keep() -> bool:
            return repeatable and graph_version(graph) == version

        if ids is not None:
            old = _warm.get(subject)
            warm = old if old and old.version == version else _Warm(version, all_examples())
            # A process that has been asked before, as a service will be, pays once for all the history.
            lasting = context.remote or old is not None
            wanted = warm.examples.find(ids, task.name)
            cut, history = cut_bags(reader, warm.examples, wanted, warm.history, whole_history=lasting)
            if (warm is not old or history is not warm.history) and may_keep():
                _keep_warm(subject, _Warm(version, warm.examples, history))
            return cut

        key = repr((subject, examples, unselected, sample and (sample, seed)))
        cache = BagCache(context.settings.home, version, key)
        if repeatable and (cached := cache.read()):
            return cached
        found = all_examples()
        if unselected:
            found = replace(found, selected=np.ones_like(found.selected))
        wanted = selected_examples(task, found, examples)
        if sample is not None:
            wanted = wanted[balanced(found.labels[wanted], [found.ids[at] for at in wanted], sample, seed)]
        cut, _ = cut_bags(reader, found, wanted)
        if may_keep():
            cache.write(cut)
        return cut

    if ids is not None and not ids:
        raise InputError("Give at least one id.")
    cut = read_graph(context, read)
    bags = cut.bags
    if balance is not None and sample is None:
        bags = bags.take(balanced(bags.labels, bags.ids, balance, seed))
    return Extraction(task, values, examples, bags, cut.bags, cut.observed, ids is None and sample is None)


def _keep_warm(subject: str, warm: _Warm) -> None:
    with _warm_lock:
        _warm.pop(subject, None)
        _warm[subject] = warm
        if len(_warm) > _WARM_TASKS:
            del _warm[next(iter(_warm))]


def selected_examples(task: Task, examples: Examples, which: Which) -> Ints:
    labelled = examples.labels != UNLABELLED
    fitting = {"labelled": labelled, "unlabelled": ~labelled, "all": np.ones_like(labelled)}[which]
    if (wanted := np.flatnonzero(fitting & examples.selected)).size:
        return wanted
    noun = "examples" if which == "all" else f"{which} examples"
    if not fitting.any():
        raise InputError(f"The task {task.name} has no {noun} among its {len(labelled):,}.")
    names = ", ".join(task.spec.params)
    raise InputError(
        f"The task {task.name} selects none of its {int(fitting.sum()):,} {noun}. "
        + (f"Check its parameters: {names}." if names else "Check `selected` in examples.cypher.")
    )

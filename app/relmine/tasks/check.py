"""`relmine task check`: what a task gives, on a sample of its examples, and what looks like a mistake."""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO

import numpy as np
import orjson

from relmine.bags.bagset import UNLABELLED, BagSet, Ints
from relmine.bags.jsonl import write_bags
from relmine.bags.sampling import shuffled
from relmine.contract.source import Scalar
from relmine.contract.task import BagSizes, TaskCheck
from relmine.db.connection import Graph
from relmine.pipeline.context import Context
from relmine.tasks.catalog import find_task
from relmine.tasks.cut import cut_bags
from relmine.tasks.examples import NEVER, Examples, read_examples
from relmine.tasks.extract import selected_examples
from relmine.tasks.mistakes import likely_mistakes
from relmine.tasks.params import resolve_params
from relmine.tasks.reader import Reader, read_graph

_PILOT_BAGS = 20
_MOST_BAGS = 5000
_MOST_EDGES = 500_000


def check_task(name: str, params: Mapping[str, Scalar], context: Context) -> TaskCheck:
    """Mistakes that leave no bags are raised. Track records need all the bags, so they are left out."""
    task = find_task(name, context)
    values = resolve_params(task, params)

    def read(graph: Graph, _: str) -> TaskCheck:
        reader = Reader(graph, task, values, context.progress)
        examples = read_examples(reader)
        selected = selected_examples(task, examples, "all")
        order = selected[shuffled([examples.ids[at] for at in selected], 0, "check")]
        historyless = replace(examples, known_labels=np.full_like(examples.labels, UNLABELLED))
        pilot = cut_bags(reader, historyless, order[:_PILOT_BAGS])[0].bags
        affordable = _MOST_EDGES * len(pilot) // (len(pilot.sources) + 1)
        size = min(max(affordable, _PILOT_BAGS), _MOST_BAGS)
        cut = cut_bags(reader, historyless, _sample(order, examples, size))[0]
        bags, labels = cut.bags, examples.labels[selected]
        first, last = (_day(bound(examples.as_of[selected].tolist())) for bound in (min, max))
        return TaskCheck(
            task=task.name,
            params=values,
            positive=(labels == 1).sum(),
            negative=(labels == 0).sum(),
            unlabelled=(labels == UNLABELLED).sum(),
            not_selected=len(examples.ids) - len(selected),
            first_as_of=first,
            last_as_of=last,
            bags_checked=len(bags),
            nodes=_sizes(bags.graph_nodes),
            edges=_sizes(bags.graph_edges),
            node_types=_means(bags.node_type_names, bags.node_types, len(bags)),
            edge_types=_means(bags.edge_type_names, bags.edge_types, len(bags)),
            sample=_typical(bags),
            warnings=likely_mistakes(reader, examples, cut),
        )

    return read_graph(context, read)


def _sample(order: Ints, examples: Examples, size: int) -> Ints:
    """The first in a random order, and enough of a rare class to judge by."""
    each_class = [order[examples.labels[order] == label][: size // 20] for label in (0, 1)]
    return np.unique(np.concatenate([order[:size], *each_class]))


def _day(time: int) -> str | None:
    return None if time == NEVER else str(np.datetime_as_string(np.datetime64(time, "ms"), "auto"))


def _sizes(offsets: Ints) -> BagSizes:
    sizes = np.diff(offsets)
    return BagSizes(median=np.median(sizes), largest=sizes.max())


def _means(names: tuple[str, ...], types: Ints, bags: int) -> dict[str, float]:
    counts = np.bincount(types, minlength=len(names))
    return {names[code]: counts[code] / bags for code in np.argsort(-counts, kind="stable")}


def _typical(bags: BagSet) -> dict[str, object]:
    """A positive bag of middling size, if there is one."""
    candidates = np.flatnonzero(bags.labels == bags.labels.max())
    by_size = candidates[np.argsort(np.diff(bags.graph_edges)[candidates], kind="stable")]
    write_bags(bags.take(by_size[[len(by_size) // 2]]), line := BytesIO())
    return {key: value for key, value in orjson.loads(line.getvalue()).items() if key != "schema"}

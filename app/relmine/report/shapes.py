"""A large undirected part as a chemist would give it: a ring or a chain, and what hangs from it.

Nested clauses cannot be followed past three or four edges. Here the nodes are numbered as they are told,
and the picture shows the same numbers.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from relmine.bags.schema import Schema
from relmine.report import attributes, english, nouns
from relmine.report.joining import Clause, joined
from relmine.report.outline import distances, is_counted, neighbours
from relmine.structures import Part

_MOST_NESTED_EDGES = 4


class Run(NamedTuple):
    """A path of new nodes. It may leave from a node already told, and may end at one."""

    start: int | None
    nodes: list[int]
    edges: list[int]
    end: int | None


def is_shape(part: Part) -> bool:
    if part.rooted or part.directed or any(edge.conditions for edge in part.edges):
        return False
    centres = [part.anchor] if is_counted(part) else range(len(part.nodes))
    is_star = any(all(centre in (edge.source, edge.target) for edge in part.edges) for centre in centres)
    if _counts_ends(part):
        # Clauses tell a count of neighbours better than a chain of two does.
        far = distances(part, part.anchor)[part.counted or 0] > 1
        return not is_star and (far or len(part.edges) > _MOST_NESTED_EDGES)
    return len(part.edges) >= 3 and not is_star


def _counts_ends(part: Part) -> bool:
    """With no ring to tell, a count is told as that of the ends of the chain from the anchor."""
    return is_counted(part) and len(part.edges) < len(part.nodes)


def node_numbers(part: Part) -> dict[int, int]:
    """The number that the sentence gives each node."""
    return {node: number for number, node in enumerate((n for run in _runs(part) for n in run.nodes), 1)}


def cites_numbers(part: Part) -> bool:
    conditional = any(node.conditions for node in part.nodes)
    counts_inside = is_counted(part) and not _counts_ends(part)
    return is_shape(part) and (len(_runs(part)) > 1 or counts_inside or conditional)


def tell_shape(part: Part, schema: Schema) -> str:
    return _Teller(part, schema).sentence()


def _runs(part: Part) -> list[Run]:
    runs = [_backbone(part)]
    told, used = list(runs[0].nodes), set(runs[0].edges)
    while len(used) < len(part.edges):
        options = [run for start in told for run in _paths(part, start, set(told), used)]
        run = min(
            options,
            key=lambda run: (
                (0, len(run.edges))
                if run.end is not None
                else (1, told.index(run.start or 0), -len(run.edges))
            ),
        )
        if run.end is None:  # a branch stops where it forks
            forks = [place for place, node in enumerate(run.nodes, 1) if len(neighbours(part, node)) > 2]
            length = min(forks, default=None)
            run = Run(run.start, run.nodes[:length], run.edges[:length], None)
        runs.append(run)
        told += run.nodes
        used.update(run.edges)
    return runs


def _backbone(part: Part) -> Run:
    """The shortest ring, or else the chain to the counted node, or else a longest chain."""
    paths = [run for start in range(len(part.nodes)) for run in _paths(part, start, {start}, set())]
    whole = [Run(None, [run.start or 0, *run.nodes], run.edges, run.end) for run in paths]
    if _counts_ends(part):
        return next(run for run in whole if (run.nodes[0], run.nodes[-1]) == (part.anchor, part.counted))
    degrees = [len(neighbours(part, node)) for node in range(len(part.nodes))]

    def order(run: Run) -> object:
        # Branches get low numbers, and the same shape gets the same words however its nodes are listed.
        return (
            [-degrees[node] for node in run.nodes],
            [part.nodes[node].type for node in run.nodes],
            [part.edges[edge].type for edge in run.edges],
        )

    if rings := [run for run in whole if run.end is not None and len(run.nodes) > 2]:
        return min(rings, key=lambda run: (len(run.nodes), order(run)))
    return min((run for run in whole if run.end is None), key=lambda run: (-len(run.nodes), order(run)))


def _paths(part: Part, start: int, told: set[int], used: set[int]) -> Iterator[Run]:
    """By each unused edge, a shortest path to each new node, and on from there to any node already told."""
    for first, node in neighbours(part, start):
        if first in used:
            continue
        if node in told:
            yield Run(start, [], [first], node)
            continue
        queue, seen = [Run(start, [node], [first], None)], {node}
        for run in queue:
            yield run
            for edge, other in neighbours(part, run.nodes[-1]):
                if other in told and edge != first:
                    yield Run(start, run.nodes, [*run.edges, edge], other)
                elif other not in told and other not in seen:
                    seen.add(other)
                    queue.append(Run(start, [*run.nodes, other], [*run.edges, edge], None))


class _Teller:
    def __init__(self, part: Part, schema: Schema) -> None:
        self.part, self.schema = part, schema
        self.numbers = node_numbers(part)
        self.runs = _runs(part)
        self.one_edge_type = len({edge.type for edge in part.edges}) == 1
        self.cited = {end for run in self.runs[1:] for end in (run.start, run.end)}
        self.cited |= {number for number, node in enumerate(part.nodes) if node.conditions}
        if is_counted(part) and not _counts_ends(part):
            self.cited |= {part.anchor, part.counted}

    def sentence(self) -> str:
        backbone, *others = self.runs
        extras = [self._extra(list(group)) for _, group in groupby(others, self._likeness)]
        added = english.listing(extras, comma=True) if extras else ""
        text = self._counted(backbone, added) if _counts_ends(self.part) else self._single(backbone, added)
        notes = list(self._notes())
        return f"{text}, where {english.listing(notes)}" if notes else text

    def _single(self, backbone: Run, added: str) -> str:
        text = f"a {'chain' if backbone.end is None else 'ring'} of {self._nodes(backbone.nodes)}"
        if not self.one_edge_type:
            return f"{text} {self._joined_by(backbone.edges)}" + (added and f", with {added}")
        return text + (added and f" with {added}") + self._all_joined(added)

    def _counted(self, backbone: Run, added: str) -> str:
        count, each = english.number(self.part.at_least), added and f", each with {added}"
        lead = f"that lead from one {self.schema.wording.node} to at least {count} others"
        text = f"chains of {self._nodes(backbone.nodes)}"
        if not self.one_edge_type:
            return f"{text} {self._joined_by(backbone.edges)} {lead}{each}"
        if added:
            return f"{text} {lead}{each}{self._all_joined(added)}"
        return f"{text}{self._all_joined(added)} {lead}"

    def _all_joined(self, added: str) -> str:
        if self.one_edge_type and self.part.edges[0].type:
            return f"{', all' if added else ''} {self._joined_by([0])}"
        return ""

    def _likeness(self, run: Run) -> object:
        """Equal for like leaves of one node."""
        if run.end is not None or len(run.nodes) > 1 or run.nodes[0] in self.cited:
            return run.edges[0]
        return run.start, self.part.nodes[run.nodes[0]].type, self.part.edges[run.edges[0]].type

    def _extra(self, group: list[Run]) -> str:
        run = group[0]
        assert run.start is not None
        start = self._cite(run.start)
        new = [node for each in group for node in each.nodes]
        nodes = self._nodes(new) + self._numbering(new) if new else ""
        if len(run.edges) > 1:
            by = "" if self.one_edge_type else f" {self._joined_by(run.edges)}"
            if run.end is None:
                return f"a branch on {start} of {nodes}{by}" if by else f"a branch of {nodes} on {start}"
            way = "back to itself" if run.end == run.start else f"to {self._cite(run.end)}"
            return f"a path from {start} {way} through {nodes}{by}"
        if self.one_edge_type and new:
            return f"{nodes} on {start}"
        noun = nouns.edge_noun(self.part.edges[run.edges[0]].type, self.schema)
        edges = self._plural(noun) if len(group) > 1 else english.indefinite(noun)
        far = nodes if run.end is None else "itself" if run.end == run.start else self._cite(run.end)
        return f"{edges} from {start} to {far}"

    def _nodes(self, nodes: list[int]) -> str:
        types = [self.part.nodes[node].type for node in nodes]
        noun = nouns.node_noun(types[0], self.schema)
        if len(types) == 1:
            told = [node for node, number in self.numbers.items() if number < self.numbers[nodes[0]]]
            again = any(self.part.nodes[node].type == types[0] for node in told)
            return f"another {noun}" if again else english.indefinite(noun)
        count = english.count_word(len(types))
        if len(set(types)) == 1:
            return f"{count} {self._plural(noun)}"
        labels = [nouns.node_label(name, self.schema) or nouns.node_noun(name, self.schema) for name in types]
        return f"{count} {self._plural(self.schema.wording.node)} ({_in_order(labels)})"

    def _numbering(self, nodes: list[int]) -> str:
        """The numbers of new nodes, if the sentence goes on to use one."""
        if not any(node in self.cited and not self._is_alone(node) for node in nodes):
            return ""
        first, last = (english.ordinal(self.numbers[nodes[end]]) for end in (0, -1))
        return f" (the {first})" if first == last else f" (the {first} to the {last})"

    def _joined_by(self, edges: list[int]) -> str:
        labels = [nouns.edge_label(self.part.edges[edge].type, self.schema) or "untyped" for edge in edges]
        many = self._plural(self.schema.wording.edge)
        if len(set(labels)) == 1:
            return f"joined by {labels[0]} {many}"
        return (
            f"joined in turn by {many} of {_in_order(labels)}"
            if _numeric(labels)
            else (f"joined in turn by {english.listing(labels)} {many}")
        )

    def _cite(self, node: int) -> str:
        if self._is_alone(node):
            return f"the {nouns.node_noun(self.part.nodes[node].type, self.schema)}"
        backbone, place = self.runs[0], english.ordinal(self.numbers[node])
        if backbone.end is None and len(backbone.nodes) == 3 and node == backbone.nodes[1]:
            place = "middle"
        elif backbone.end is None and node == backbone.nodes[-1]:
            place = "last"
        return f"the {place} {self.schema.wording.node}"

    def _is_alone(self, node: int) -> bool:
        return sum(other.type == self.part.nodes[node].type for other in self.part.nodes) == 1

    def _notes(self) -> Iterator[str]:
        for number in self.numbers:
            node = self.part.nodes[number]
            wording = nouns.node_wording(node.type, self.schema).attributes
            subject = nouns.subject(node.type, self.schema)
            if phrases := attributes.node_phrases(node.conditions, wording, self.schema, subject):
                yield f"{self._cite(number)} is one {joined(list(map(Clause, phrases)), subject, head=False)}"
        if self.part.counted is not None and is_counted(self.part) and not _counts_ends(self.part):
            anchor, counted = self._cite(self.part.anchor).removeprefix("the "), self._cite(self.part.counted)
            count = english.number(self.part.at_least)
            yield f"there are at least {count} choices of {counted} for the same {anchor}"

    def _plural(self, noun: str) -> str:
        return english.plural(noun, self.schema.wording.plurals)


def _numeric(labels: list[str]) -> bool:
    return all(label.startswith("type-") for label in labels)


def _in_order(labels: list[str]) -> str:
    if _numeric(labels):
        return f"types {', '.join(label.removeprefix('type-') for label in labels)}"
    return ("\u2013" if all(map(english.is_code, labels)) else ", ").join(labels)

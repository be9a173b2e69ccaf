"""Predictions, each with the structures that its bag matches or nearly matches and what moved its score."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Floats
from relmine.contract.model import Factor, NamedNode, Prediction, Reason
from relmine.degree.match import match_degrees
from relmine.features.table import batches
from relmine.model.naming import root_name, type_and_name
from relmine.model.trained import Inputs, TrainedModel, effects
from relmine.progress import Progress
from relmine.search.matching import Matcher

MOST_NAMES = 8
# How many of the best positive structures are tried for a near match, and the degree that counts as one.
NEAR_CANDIDATES = 12
NEAR_DEGREE = 0.6
_NEIGHBOURS = 3
_BATCH_BAGS = 256


def predictions(model: TrainedModel, bags: BagSet, reasons: int, progress: Progress) -> Iterator[Prediction]:
    """In the bags' order. `reasons` is the most matches, near matches and factors for each."""
    if not reasons:
        yield from brief_predictions(model, bags, 0, progress)
        return
    for positions, batch in batches(bags, _BATCH_BAGS):
        progress.report("explaining", positions.start, len(bags))
        explainer = _Explainer(model, inputs := model.inputs(batch), reasons)
        for bag, chance in enumerate(model.chances(inputs).tolist()):
            progress.check()
            yield explainer.explained(bag, chance)


def brief_predictions(
    model: TrainedModel, bags: BagSet, reasons: int, progress: Progress
) -> Iterator[Prediction]:
    """With only the structures that each bag matches, and no names. That costs next to nothing."""
    shared = [
        Reason(description=one.description, matched=True, degree=1, precision=one.precision)
        for one in model.structures
    ]
    for positions, batch in batches(bags):
        progress.check()
        progress.report("scoring", positions.start, len(bags))
        inputs = model.inputs(batch)
        for bag, chance in enumerate(model.chances(inputs).tolist()):
            matches = _matches(model, inputs, bag, chance, reasons)
            yield _prediction(batch, bag, chance, [shared[number] for number in matches], [])


def _prediction(
    bags: BagSet, bag: int, chance: float, reasons: list[Reason], factors: list[Factor]
) -> Prediction:
    label = None if bags.labels[bag] == UNLABELLED else int(bags.labels[bag])
    name = root_name(bags, bag)
    return Prediction(
        id=bags.ids[bag], name=name, probability=chance, label=label, reasons=reasons, factors=factors
    )


def _matches(model: TrainedModel, inputs: Inputs, bag: int, chance: float, most: int) -> list[int]:
    """The best structures that cover a bag: first those that lean the way of its score."""
    above = chance >= model.base_rate
    covering = np.flatnonzero(inputs.covered[:, bag]).tolist()
    covering.sort(key=lambda number: model.structures[number].favours_positive != above)
    return _unlike(model, covering, model.catalogue.members.__getitem__, most)


def _unlike(
    model: TrainedModel, structures: Iterable[int], parts_of: Callable[[int], list[int]], most: int
) -> list[int]:
    """The first structures, less those whose parts differ from the earlier ones' only in numbers."""
    chosen: list[int] = []
    told: set[Hashable] = set()
    for number in structures:
        if len(chosen) == most:
            break
        if not (outlines := {model.catalogue.outlines[part] for part in parts_of(number)}) <= told:
            chosen.append(number)
            told |= outlines
    return chosen


class _Explainer:
    def __init__(self, model: TrainedModel, inputs: Inputs, most: int) -> None:
        self._model, self._inputs, self._most = model, inputs, most
        self._bags = bags = inputs.walker.bags
        self._effects = effects(model.members, inputs.table)
        self._likenesses = [
            (member.scorer, member.slope, member.scorer.likeness.to(bags))
            for member in model.members
            if member.scorer.kind == "machine"
        ]
        positive = (number for number, one in enumerate(model.structures) if one.favours_positive)
        best = list(islice(positive, NEAR_CANDIDATES))
        self._shortlists = [self._shortlist(best, bag) for bag in range(len(bags))]
        wanted = sorted({number for shortlist in self._shortlists for number in shortlist})
        degrees = match_degrees([model.structures[number].structure for number in wanted], bags)
        self._degrees = dict(zip(wanted, degrees, strict=True))

    def explained(self, bag: int, chance: float) -> Prediction:
        model, namer = self._model, _Namer(self._model, self._inputs, bag)
        matches = _matches(model, self._inputs, bag, chance, self._most)
        reasons = [self._reason(number, 1, [], namer) for number in matches] + self._near_matches(bag, namer)
        return _prediction(self._bags, bag, chance, reasons, self._factors(bag, namer))

    def _shortlist(self, candidates: list[int], bag: int) -> list[int]:
        """Degrees are dear, so they are found only for the structures of which the bag lacks least."""
        parts, lacking = self._model.catalogue.parts, partial(self._lacking, bag)
        nearest = sorted(candidates, key=lambda one: sum(len(parts[part].nodes) for part in lacking(one)))
        return _unlike(self._model, nearest, lacking, self._most)

    def _lacking(self, bag: int, number: int) -> list[int]:
        return [part for part in self._model.catalogue.members[number] if not self._inputs.held[part, bag]]

    def _near_matches(self, bag: int, namer: "_Namer") -> list[Reason]:
        degrees = {number: float(self._degrees[number][bag]) for number in self._shortlists[bag]}
        return [
            self._reason(number, degree, self._lacking(bag, number), namer)
            for number, degree in sorted(degrees.items(), key=lambda pair: -pair[1])
            if degree >= NEAR_DEGREE
        ]

    def _reason(self, number: int, degree: float, lacking: list[int], namer: "_Namer") -> Reason:
        one, catalogue = self._model.structures[number], self._model.catalogue
        return Reason(
            description=one.description,
            matched=not lacking,
            degree=degree,
            precision=one.precision,
            nodes=namer.of_parts([part for part in catalogue.members[number] if part not in lacking]),
            missing=[catalogue.description(part) for part in lacking],
        )

    def _factors(self, bag: int, namer: "_Namer") -> list[Factor]:
        moved = self._effects[bag]
        largest = np.argsort(-np.abs(moved), kind="stable")[: self._most].tolist()
        factors = [self._factor(bag, column, moved[column], namer) for column in largest if moved[column]]
        for machine, slope, likeness in self._likenesses:
            votes: Floats = likeness[bag] * machine.weights
            effect = slope * (votes.sum() + machine.intercept)
            # The most alike of the bags whose class the score leans to.
            nearest = np.argsort(-likeness[bag] * np.sign(votes * effect), kind="stable")[:_NEIGHBOURS]
            factors.append(
                Factor(
                    feature=f"likeness to {'positive' if effect > 0 else 'negative'} training bags",
                    value=round(float(likeness[bag, nearest[0]]), 4),
                    effect=effect,
                    nodes=[NamedNode(type="bag", name=machine.names[number]) for number in nearest],
                )
            )
        return sorted(factors, key=lambda factor: -abs(factor.effect))[: self._most]

    def _factor(self, bag: int, column: int, effect: float, namer: "_Namer") -> Factor:
        model, value = self._model, self._inputs.table[bag, column]
        if column < len(model.columns):
            sources = model.features.sources(self._inputs.walker, bag, model.columns[column], effect > 0)
            nodes = namer.of_nodes(sources.tolist())
        else:
            nodes = namer.of_parts(model.catalogue.members[column - len(model.columns)]) if value else []
        # The text of a float32 has only the digits that it really holds.
        shown = None if np.isnan(value) else float(str(value))
        return Factor(feature=model.names[column], value=shown, effect=effect, nodes=nodes)


class _Namer:
    """Names the objects of one bag."""

    def __init__(self, model: TrainedModel, inputs: Inputs, bag: int) -> None:
        self._catalogue, self._inputs, self._bag = model.catalogue, inputs, bag
        self._bags = bags = inputs.walker.bags
        first, stop = bags.bag_graphs[bag : bag + 2]
        self._first_node, self._one_graph = int(bags.graph_nodes[first]), stop - first == 1
        self._roots = set() if bags.roots is None else set(bags.roots[first:stop].tolist())
        self._ranked: dict[tuple[int, ...], list[tuple[int, int]]] = {}

    def of_nodes(self, nodes: Iterable[int]) -> list[NamedNode]:
        names = dict.fromkeys(type_and_name(self._bags, node) for node in nodes if node not in self._roots)
        kinds = self._bags.schema.kinds  # a description already says which kind it is
        named = (NamedNode(type=kind, name=name) for kind, name in names if name and kind not in kinds)
        return list(islice(named, MOST_NAMES))

    def of_parts(self, parts: Sequence[int]) -> list[NamedNode]:
        """Each place gives its first node before any gives its second, so that no type crowds out another."""
        if not parts or self._bags.node_entities is None:
            return []
        # Several graphs could each match other parts, so there the parts are matched together.
        groups = [(part,) for part in parts] if self._one_graph else [tuple(parts)]
        ranked = sorted((pair for group in groups for pair in self._nodes(group)), key=lambda pair: pair[0])
        return self.of_nodes(self._first_node + node for _, node in ranked)

    def _nodes(self, parts: tuple[int, ...]) -> list[tuple[int, int]]:
        if parts not in self._ranked:
            matched = self._matcher.matched_nodes(tuple(self._catalogue.parts[part] for part in parts), 0)
            self._ranked[parts] = [
                pair for part in matched or () for place in part for pair in enumerate(place)
            ]
        return self._ranked[parts]

    @cached_property
    def _matcher(self) -> Matcher:
        bags = self._bags
        return self._inputs.matcher if len(bags) == 1 else Matcher(bags.take(np.array([self._bag])))

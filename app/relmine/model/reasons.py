"""Predictions, each with the structures that its bag matches or nearly matches and what moved its score."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, partial
from itertools import islice

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Floats
from relmine.contract.model import Factor, NamedNode, Prediction, Reason
from relmine.degree.match import match_degrees
from relmine.features.table import batches
from relmine.model.naming import root_name, type_and_name
from relmine.model.trained import Inputs, TrainedModel, effects
from relmine.progress import Progress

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
        model, moved = self._model, self._effects[bag]
        degrees = dict.fromkeys(_matches(model, self._inputs, bag, chance, self._most), 1.0)
        degrees |= self._near_matches(bag, list(degrees))
        columns = [
            one for one in np.argsort(-np.abs(moved), kind="stable")[: self._most].tolist() if moved[one]
        ]
        factors = [column - len(model.columns) for column in columns if column >= len(model.columns)]
        held = {number: self._parts(bag, number, held=True) for number in (*degrees, *factors)}
        names = _names_of_parts(model, self._inputs, bag, held)
        reasons = [self._reason(bag, number, degree, names[number]) for number, degree in degrees.items()]
        moves = [*(self._factor(bag, column, names) for column in columns), *self._likeness_factors(bag)]
        moves.sort(key=lambda factor: -abs(factor.effect))
        return _prediction(self._bags, bag, chance, reasons, moves[: self._most])

    def _near_matches(self, bag: int, matches: list[int]) -> dict[int, float]:
        """With their degrees, the nearest first. One that only adds to a match says nothing new."""
        catalogue = self._model.catalogue

        def outlines(number: int) -> set[Hashable]:
            return {catalogue.outlines[part] for part in catalogue.members[number]}

        near = [
            (number, float(self._degrees[number][bag]))
            for number in self._shortlists[bag]
            if not any(outlines(match) <= outlines(number) for match in matches)
        ]
        return {
            number: degree
            for number, degree in sorted(near, key=lambda pair: -pair[1])
            if degree >= NEAR_DEGREE
        }

    def _shortlist(self, candidates: list[int], bag: int) -> list[int]:
        """Degrees are dear, so they are found only for the structures of which the bag lacks least."""
        parts, lacking = self._model.catalogue.parts, partial(self._parts, bag, held=False)
        nearest = sorted(candidates, key=lambda one: sum(len(parts[part].nodes) for part in lacking(one)))
        return _unlike(self._model, nearest, lacking, self._most)

    def _parts(self, bag: int, structure: int, *, held: bool) -> list[int]:
        members = self._model.catalogue.members[structure]
        return [part for part in members if self._inputs.held[part, bag] == held]

    def _reason(self, bag: int, number: int, degree: float, nodes: list[NamedNode]) -> Reason:
        one, lacking = self._model.structures[number], self._parts(bag, number, held=False)
        return Reason(
            description=one.description,
            matched=not lacking,
            degree=degree,
            precision=one.precision,
            nodes=nodes,
            missing=list(map(self._model.catalogue.description, lacking)),
        )

    def _factor(self, bag: int, column: int, names: dict[int, list[NamedNode]]) -> Factor:
        model, value, effect = self._model, self._inputs.table[bag, column], self._effects[bag, column]
        if column >= len(model.columns):
            feature = f"{'matches' if value else 'does not match'} {model.names[column]}"
            nodes = names[column - len(model.columns)] if value else []
            return Factor(feature=feature, value=value, effect=effect, nodes=nodes, structure=True)
        sources = model.features.sources(self._inputs.walker, bag, model.columns[column], effect > 0)
        # The text of a float32 has only the digits that it really holds.
        shown = None if np.isnan(value) else float(str(value))
        nodes = _named(self._bags, bag, sources.tolist())
        return Factor(feature=model.names[column], value=shown, effect=effect, nodes=nodes)

    def _likeness_factors(self, bag: int) -> Iterator[Factor]:
        for machine, slope, likeness in self._likenesses:
            votes: Floats = likeness[bag] * machine.weights
            effect = slope * (votes.sum() + machine.intercept)
            # The most alike of the bags whose class the score leans to.
            nearest = np.argsort(-likeness[bag] * np.sign(votes * effect), kind="stable")[:_NEIGHBOURS]
            yield Factor(
                feature=f"likeness to {'positive' if effect > 0 else 'negative'} training bags",
                value=round(float(likeness[bag, nearest[0]]), 4),
                effect=effect,
                nodes=[NamedNode(type="bag", name=machine.names[number]) for number in nearest],
            )


def _names_of_parts(
    model: TrainedModel, inputs: Inputs, bag: int, wanted: dict[int, list[int]]
) -> dict[int, list[NamedNode]]:
    """For each structure, the objects that match the wanted parts of it."""
    bags = inputs.walker.bags

    @cache
    def places(parts: tuple[int, ...]) -> dict[int, list[list[int]]]:
        if not parts or bags.node_entities is None:
            return {}
        found = inputs.matcher.matched_nodes(tuple(model.catalogue.parts[part] for part in parts), bag)
        return dict(zip(parts, found, strict=True)) if found else {}

    # One graph holds all the parts, so one match finds them. Several graphs may each hold other parts.
    everything = tuple({part for parts in wanted.values() for part in parts})
    one_graph = bags.bag_graphs[bag + 1] - bags.bag_graphs[bag] == 1
    names = {}
    for number, parts in wanted.items():
        found = places(everything if one_graph else tuple(parts))
        # Each place gives its first node before any gives its second, so that no type crowds out another.
        ranked = [pair for part in parts for place in found.get(part, ()) for pair in enumerate(place)]
        names[number] = _named(bags, bag, (node for _, node in sorted(ranked, key=lambda pair: pair[0])))
    return names


def _named(bags: BagSet, bag: int, nodes: Iterable[int]) -> list[NamedNode]:
    """Neither roots nor kinds, such as a category, which a description already names."""
    roots = [] if bags.roots is None else bags.roots[slice(*bags.bag_graphs[bag : bag + 2])].tolist()
    names = dict.fromkeys(type_and_name(bags, node) for node in nodes if node not in roots)
    named = (
        NamedNode(type=kind, name=name) for kind, name in names if name and kind not in bags.schema.kinds
    )
    return list(islice(named, MOST_NAMES))

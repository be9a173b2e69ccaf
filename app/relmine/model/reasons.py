"""Predictions, each with the structures that its bag matches or nearly matches and what moved its score."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet
from relmine.contract.model import Factor, NamedNode, Prediction, Reason
from relmine.degree.match import match_degrees
from relmine.model.trained import Inputs, TrainedModel, effects
from relmine.progress import Progress
from relmine.report.sentences import describe
from relmine.structures import Part, Structure

MOST_NAMES = 8
# How many of the best positive structures are tried for a near match, and the degree that counts as one.
NEAR_CANDIDATES = 12
NEAR_DEGREE = 0.6
_BATCH_BAGS = 1000


def predictions(model: TrainedModel, bags: BagSet, reasons: int, progress: Progress) -> Iterator[Prediction]:
    """In the bags' order. `reasons` is the most matches, near matches and factors for each."""
    for start in range(0, len(bags), _BATCH_BAGS):
        progress.check()
        progress.report("explaining", start, len(bags))
        batch = (
            bags.take(np.arange(start, min(start + _BATCH_BAGS, len(bags))))
            if len(bags) > _BATCH_BAGS
            else bags
        )
        inputs = model.inputs(batch)
        explainer = _Explainer(model, inputs, reasons) if reasons else None
        for bag, chance in enumerate(model.chances(inputs).tolist()):
            prediction = bare_prediction(batch, bag, chance)
            if explainer:
                prediction.reasons = explainer.matches(bag, chance) + explainer.near_matches(bag)
                prediction.factors = explainer.factors(bag)
            yield prediction


def bare_prediction(bags: BagSet, bag: int, chance: float) -> Prediction:
    graphs = slice(*bags.bag_graphs[bag : bag + 2])
    roots = [] if bags.roots is None else bags.roots[graphs].tolist()
    named = next(_named(bags, (root for root in roots if root >= 0)), None)
    label = None if bags.labels[bag] == UNLABELLED else int(bags.labels[bag])
    return Prediction(id=bags.ids[bag], name=named and named.name, probability=chance, label=label)


class _Explainer:
    def __init__(self, model: TrainedModel, inputs: Inputs, most: int) -> None:
        self._model, self._inputs, self._most = model, inputs, most
        self._bags = bags = inputs.walker.bags
        self._roots = set() if bags.roots is None else set(bags.roots.tolist())
        self._effects = effects(model.members, inputs.table)
        self._votes = [
            (member.scorer, member.slope * member.scorer.votes(bags), member.slope * member.scorer.intercept)
            for member in model.members
            if member.scorer.kind == "machine"
        ]
        positive = (number for number, one in enumerate(model.structures) if one.favours_positive)
        self._candidates = list(islice(positive, NEAR_CANDIDATES))
        structures = [model.structures[number].structure for number in self._candidates]
        self._degrees = match_degrees(structures, bags)
        parts = list(dict.fromkeys(part for structure in structures for part in structure))
        self._has_part = dict(zip(parts, inputs.matcher.covers([(part,) for part in parts]), strict=True))
        self._part_descriptions: dict[Part, str] = {}

    def matches(self, bag: int, chance: float) -> list[Reason]:
        """The best structures that cover a bag: first those that lean the way of its score."""
        known, above = self._model.structures, chance >= self._model.base_rate
        covering = [known[number] for number in np.flatnonzero(self._inputs.covered[:, bag])]
        covering.sort(key=lambda one: one.favours_positive != above)
        return [
            Reason(
                description=one.description,
                matched=True,
                degree=1,
                precision=one.precision,
                nodes=self._matched(one.structure, bag),
            )
            for one in covering[: self._most]
        ]

    def near_matches(self, bag: int) -> list[Reason]:
        reasons: list[Reason] = []
        for place in np.argsort(-self._degrees[:, bag], kind="stable"):
            number, degree = self._candidates[place], self._degrees[place, bag]
            if degree < NEAR_DEGREE or len(reasons) == self._most:
                break
            if not self._inputs.covered[number, bag]:
                one = self._model.structures[number]
                held = [part for part in one.structure if self._has_part[part][bag]]
                reasons.append(
                    Reason(
                        description=one.description,
                        matched=False,
                        degree=degree,
                        precision=one.precision,
                        nodes=self._matched(tuple(held), bag),
                        missing=[self._describe(part) for part in one.structure if part not in held],
                    )
                )
        return reasons

    def factors(self, bag: int) -> list[Factor]:
        moved = self._effects[bag]
        largest = np.argsort(-np.abs(moved), kind="stable")[: self._most]
        factors = [self._factor(bag, column, moved[column]) for column in largest.tolist() if moved[column]]
        for machine, votes, offset in self._votes:
            effect = votes[bag].sum() + offset
            nearest = np.argsort(-votes[bag] * np.sign(effect))[:3]
            nodes = [NamedNode(type="bag", name=machine.names[number]) for number in nearest]
            factors.append(
                Factor(feature="likeness to training bags", value=None, effect=effect, nodes=nodes)
            )
        return sorted(factors, key=lambda factor: -abs(factor.effect))[: self._most]

    def _factor(self, bag: int, column: int, effect: float) -> Factor:
        model, value = self._model, self._inputs.table[bag, column]
        if column < len(model.columns):
            sources = model.features.sources(self._inputs.walker, bag, model.columns[column], effect > 0)
            nodes = self._names(sources.tolist())
        else:
            nodes = self._matched(model.structures[column - len(model.columns)].structure, bag)
        # The text of a float32 has only the digits that it really holds.
        shown = None if np.isnan(value) else float(str(value))
        return Factor(feature=model.names[column], value=shown, effect=effect, nodes=nodes)

    def _matched(self, structure: Structure, bag: int) -> list[NamedNode]:
        if not structure or self._bags.node_entities is None:
            return []
        places = self._inputs.matcher.matched_nodes(structure, bag) or []
        # Each place gives its first node before any gives its second, so a large cast hides no studio.
        ranked = [(rank, node) for part in places for place in part for rank, node in enumerate(place)]
        return self._names(node for _, node in sorted(ranked, key=lambda pair: pair[0]))

    def _names(self, nodes: Iterable[int]) -> list[NamedNode]:
        others = (node for node in dict.fromkeys(nodes) if node not in self._roots)
        return list(islice(_named(self._bags, others), MOST_NAMES))

    def _describe(self, part: Part) -> str:
        if part not in self._part_descriptions:
            self._part_descriptions[part] = describe((part,), self._model.schema)
        return self._part_descriptions[part]


def _named(bags: BagSet, nodes: Iterable[int]) -> Iterator[NamedNode]:
    seen = set()
    for node in nodes if bags.node_entities is not None else ():
        entity = bags.node_entities[node]  # type: ignore[index]
        named = bags.node_type_names[bags.node_types[node]], bags.entity_names[entity] if entity >= 0 else ""
        if named[1] and named not in seen:
            seen.add(named)
            yield NamedNode(type=named[0], name=named[1])

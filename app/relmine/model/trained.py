"""A trained model: plain data, and how it scores bags."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from relmine.bags.bagset import BagSet, Floats, Mask
from relmine.bags.schema import Schema
from relmine.contract.model import ModelInfo
from relmine.features.paths import Walker
from relmine.features.stored import Array
from relmine.features.table import FeatureTable, batches
from relmine.model.forest import Forest
from relmine.model.known import Catalogue, KnownStructure
from relmine.model.linear import Linear
from relmine.model.machine import Machine
from relmine.model.vocabulary import Vocabulary
from relmine.progress import Progress
from relmine.search.matching import Matcher

Scorer = Annotated[Linear | Forest | Machine, Field(discriminator="kind")]

# Well within float32, so that the learners can take differences.
_LARGEST = 1e30


@dataclass(frozen=True)
class Member:
    scorer: Scorer
    slope: float  # the log-odds that one unit of its score adds


class Inputs(NamedTuple):
    """What a model works out about a batch of bags."""

    walker: Walker
    matcher: Matcher
    held: Mask  # [part of the catalogue, bag]
    covered: Mask  # [structure, bag]
    table: Floats


@dataclass(frozen=True)
class TrainedModel:
    info: ModelInfo
    schema: Schema
    vocabulary: Vocabulary
    features: FeatureTable
    columns: Array  # those of `features` that the learners read
    structures: list[KnownStructure]  # best first
    members: list[Member]
    intercept: float

    @cached_property
    def names(self) -> list[str]:
        return column_names(self.features, self.columns, self.structures)

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.structures, self.schema)

    @cached_property
    def base_rate(self) -> float:
        return self.info.bags.positive / (self.info.bags.positive + self.info.bags.negative)

    def probabilities(self, bags: BagSet, progress: Progress | None = None) -> Floats:
        """Of the positive class. The bags' labels are not read."""
        progress = progress or Progress()
        chances = np.empty(len(bags))
        for positions, batch in batches(bags):
            progress.check()
            progress.report("scoring", positions.start, len(bags))
            chances[positions] = self.chances(self.inputs(batch))
        return chances

    def inputs(self, bags: BagSet) -> Inputs:
        walker, matcher = Walker(bags), Matcher(bags)
        held, covered = self.catalogue.match(matcher)
        features = narrowed(self.features.compute(walker)[:, self.columns])
        return Inputs(walker, matcher, held, covered, joined(features, covered))

    def chances(self, inputs: Inputs) -> Floats:
        log_odds = np.full(len(inputs.table), self.intercept)
        for member in self.members:
            scorer = member.scorer
            scores = (
                scorer.scores(inputs.walker.bags) if scorer.kind == "machine" else scorer.scores(inputs.table)
            )
            log_odds += member.slope * scores
        chances: Floats = np.exp(-np.logaddexp(0, -log_odds))
        return chances


def narrowed(features: Floats) -> Floats:
    return np.clip(features, -_LARGEST, _LARGEST).astype(np.float32)


def joined(features: Floats, covered: Mask) -> Floats:
    """The learners' table. A last column of zeros keeps it from ever being empty."""
    table = np.zeros((len(features), features.shape[1] + len(covered) + 1), np.float32)
    table[:, : features.shape[1]] = features
    table[:, features.shape[1] : -1] = covered.T
    return table


def column_names(features: FeatureTable, columns: Array, structures: list[KnownStructure]) -> list[str]:
    return [features.names[column] for column in columns] + [one.description for one in structures] + [""]


def effects(members: list[Member], table: Floats) -> Floats:
    """[bag, column]: what each column adds to the log-odds."""
    total = np.zeros(table.shape)
    for member in members:
        if member.scorer.kind != "machine":
            total += member.slope * member.scorer.effects(table)
    return total

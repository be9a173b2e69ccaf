"""What a model's training bags looked like, so that bags of another kind are not scored in silence."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from relmine.bags.bagset import BagSet, Column, Ints
from relmine.contract.base import Notice
from relmine.errors import InputError

# With this many bags, it is no accident that an attribute is on none of them.
_ENOUGH_TO_MISS = 100


@dataclass(frozen=True)
class Vocabulary:
    rooted: bool
    directed: bool | None  # None when there are no edges
    node_types: list[str]
    edge_types: list[str]
    # Whether each attribute holds text.
    node_attributes: dict[str, bool]
    edge_attributes: dict[str, bool]
    # The node attributes that nearly every bag has.
    usual_attributes: list[str]

    @classmethod
    def of(cls, bags: BagSet) -> Self:
        node_bags = bags.graph_bags[bags.node_graphs]
        return cls(
            bags.roots is not None,
            bool(bags.directed) if len(bags.edge_types) else None,
            _used(bags.node_type_names, bags.node_types),
            _used(bags.edge_type_names, bags.edge_types),
            _kinds(bags.node_columns),
            _kinds(bags.edge_columns),
            [
                name
                for name, column in bags.node_columns.items()
                if np.count_nonzero(np.bincount(node_bags[column.owners])) >= 0.99 * len(bags)
            ],
        )

    def check(self, bags: BagSet) -> list[Notice]:
        """Refuse bags that cannot be what the model expects, and warn of what it will ignore or miss."""
        given = self.of(bags)
        if given.node_types and given.rooted != self.rooted:
            raise _mismatch("have a root" if self.rooted else "have no root")
        if None not in (given.directed, self.directed) and given.directed != self.directed:
            raise _mismatch("are directed" if self.directed else "are undirected")
        if given.node_types and not set(given.node_types) & set(self.node_types):
            raise _mismatch(f"have nodes of the types {_listed(self.node_types)}")
        unknown = {*given.node_types} - {*self.node_types} | {*given.edge_types} - {*self.edge_types}
        for own, theirs in (
            (self.node_attributes, given.node_attributes),
            (self.edge_attributes, given.edge_attributes),
        ):
            unknown |= theirs.keys() - own.keys()
            for name in own.keys() & theirs.keys():
                if own[name] != theirs[name]:
                    raise _mismatch(f"hold {'text' if own[name] else 'numbers'} in {name!r}")
        notices = []
        if unknown:
            message = f"The model was not trained on these types or attributes: {_listed(sorted(unknown))}."
            notices.append(Notice(code="unknown_names", message=message))
        expected = self.node_attributes if len(bags) >= _ENOUGH_TO_MISS else self.usual_attributes
        if missing := [name for name in expected if name not in given.node_attributes]:
            message = f"The model was trained with attributes that no bag here has: {_listed(missing)}."
            notices.append(Notice(code="missing_attributes", message=message))
        return notices


def _used(names: tuple[str, ...], types: Ints) -> list[str]:
    return [names[code] for code in np.flatnonzero(np.bincount(types))]


def _kinds(columns: Mapping[str, Column]) -> dict[str, bool]:
    return {name: column.categories is not None for name, column in columns.items() if len(column.owners)}


def _mismatch(expected: str) -> InputError:
    return InputError(f"The model was trained on bags that {expected}, and these differ.")


def _listed(names: Iterable[str]) -> str:
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:10]) + (", ..." if len(quoted) > 10 else "")

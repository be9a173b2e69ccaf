"""The learners that grow trees: a relational probability tree, and boosted trees."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from relmine.bags.bagset import Floats, Ints
from relmine.model.forest import MOST_DEPTH, Forest
from relmine.model.learning import Examples
from relmine.progress import Progress
from relmine.search.chi2 import chi2

Node = dict[str, Any]  # as LightGBM dumps it

ROUNDS = (20, 40, 80, 140, 220, 320, 450)
# Boosting is offered the columns of most emphasis, and goes to the last rounds only with this many bags.
MOST_COLUMNS = 400
_LEAST_COLUMNS_IN_A_TREE = 20
_MANY_BAGS, _ROUNDS_FOR_FEW = 1000, 4
# The chi-squared that a split of the single tree must reach. 15 is about p = 0.0001.
LEAST_CHI2 = (60.0, 30.0, 15.0, 8.0)


class _Grower:
    def __init__(self, seed: int, threads: int, progress: Progress) -> None:
        self._progress = progress
        self._common = {
            "seed": seed % 2**31,
            "num_threads": threads,
            "deterministic": True,
            "force_col_wise": True,
            "min_data_in_bin": 1,
            "verbosity": -1,
        }

    def _grow(self, table: Floats, labels: Any, rounds: int, **options: Any) -> Any:
        import lightgbm

        return lightgbm.train(
            self._common | options,
            lightgbm.Dataset(table, labels),
            rounds,
            callbacks=[lambda _: self._progress.check()],
            keep_training_booster=True,
        )


class BoostedTrainer(_Grower):
    def __init__(self, bags: int, seed: int, threads: int, progress: Progress) -> None:
        super().__init__(seed, threads, progress)
        self._rounds = ROUNDS if bags >= _MANY_BAGS else ROUNDS[:_ROUNDS_FOR_FEW]

    def trials(self, train: Examples, test: Examples) -> Floats:
        columns, booster = self._boost(train, self._rounds[-1])
        table = test.table.take(columns, axis=1)
        stages = [
            booster.predict(table, start, stop - start, raw_score=True, **self._common)
            for start, stop in pairwise((0, *self._rounds))
        ]
        return np.cumsum(stages, axis=0)

    def fit(self, train: Examples, setting: int) -> Forest:
        columns, booster = self._boost(train, self._rounds[setting])
        forest = _flatten(booster, _value, lambda _: True)
        return replace(forest, columns=columns[forest.columns])

    def _boost(self, train: Examples, rounds: int) -> tuple[Ints, Any]:
        rarer = int(np.bincount(train.labels, minlength=2).min())
        columns = np.sort(np.argsort(-train.emphasis, kind="stable")[:MOST_COLUMNS])
        return columns, self._grow(
            train.table.take(columns, axis=1),
            train.labels,
            rounds,
            objective="binary",
            learning_rate=0.07,
            num_leaves=int(np.clip(rarer // 40, 6, 31)),
            max_depth=MOST_DEPTH,
            min_data_in_leaf=int(np.clip(rarer // 10, 1, 10)),
            lambda_l2=10.0,
            feature_fraction=float(np.clip(_LEAST_COLUMNS_IN_A_TREE / len(columns), 0.2, 1)),
            extra_trees=True,
            max_bin=63,
        )


class TreeTrainer(_Grower):
    """One tree over the aggregates, split by chi-squared as in Neville et al. (2003).

    On labels of 0 and 1, the split that best lowers a node's squared error is the one of highest chi-squared.
    So LightGBM grows the tree, and it is cut back here.
    """

    def __init__(self, aggregates: int, seed: int, threads: int, progress: Progress) -> None:
        super().__init__(seed, threads, progress)
        self._aggregates = max(aggregates, 1)

    def trials(self, train: Examples, test: Examples) -> Floats:
        booster = self._tree(train)
        return np.array([_pruned(booster, train, least).scores(test.table) for least in LEAST_CHI2])

    def fit(self, train: Examples, setting: int) -> Forest:
        return _pruned(self._tree(train), train, LEAST_CHI2[setting])

    def _tree(self, train: Examples) -> Any:
        return self._grow(
            train.table[:, : self._aggregates],
            train.labels,
            1,
            objective="l2",
            learning_rate=1.0,
            num_leaves=64,
            max_depth=6,
            max_bin=63,
            min_data_in_leaf=int(np.clip(len(train.labels) // 10, 1, 5)),
        )


def _pruned(booster: Any, train: Examples, least_chi2: float) -> Forest:
    prior = train.labels.mean()

    def classes(node: Node) -> tuple[int, int]:
        positive = round(_value(node) * _size(node))
        return positive, _size(node) - positive

    def log_odds(node: Node) -> float:
        positive, negative = classes(node)
        return float(np.log((positive + 2 * prior) / (negative + 2 * (1 - prior))))

    def significant(node: Node) -> bool:
        return bool(chi2(*classes(node["left_child"]), *classes(node)) >= least_chi2)

    return _flatten(booster, log_odds, significant)


def _flatten(booster: Any, value: Callable[[Node], float], splits: Callable[[Node], bool]) -> Forest:
    nodes: list[tuple[Any, ...]] = []

    def add(node: Node) -> int:
        number = len(nodes)
        nodes.append((0, 0.0, False, (number, number), value(node), _size(node)))
        if "split_feature" in node and splits(node):
            children = add(node["left_child"]), add(node["right_child"])
            # LightGBM reads a missing value as 0 in a column that had none in training.
            missing_first = node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0
            nodes[number] = (
                node["split_feature"],
                node["threshold"],
                missing_first,
                children,
                *nodes[number][4:],
            )
        return number

    roots = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    columns, thresholds, missing_first, children, values, sizes = map(np.array, zip(*nodes, strict=True))
    return Forest(
        np.array(roots),
        columns,
        thresholds.astype(float),
        missing_first,
        children,
        values.astype(float),
        sizes,
    )


def _value(node: Node) -> float:
    return float(node["internal_value" if "split_feature" in node else "leaf_value"])


def _size(node: Node) -> int:
    return int(node["internal_count"] if "split_feature" in node else node.get("leaf_count", 0))

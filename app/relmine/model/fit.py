"""Training: features, structures, a trial of each learner by cross-validation, and a calibrated blend.

Every choice rests on scores for bags that the learner, and the search for its structures, did not see.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from importlib.metadata import version
from typing import Any, Literal, get_args

import numpy as np

from relmine.bags.bagset import UNLABELLED, BagSet, Floats, Ints
from relmine.bags.labels import class_counts
from relmine.bags.sampling import shuffled
from relmine.contract.model import FeatureReport, Learner, LearnerReport, ModelInfo
from relmine.contract.search import SearchOptions
from relmine.errors import InputError
from relmine.features.paths import Walker
from relmine.features.table import FeatureTable, batches
from relmine.model import machine
from relmine.model.calibration import Calibrator, matching_intercept
from relmine.model.forest import Forest
from relmine.model.known import KnownStructure
from relmine.model.learning import Examples, Trainer
from relmine.model.linear import LogisticTrainer
from relmine.model.mining import Miner
from relmine.model.trained import Member, TrainedModel, column_names, effects, joined, narrowed
from relmine.model.trees import BoostedTrainer, TreeTrainer
from relmine.model.trials import MANY_BAGS, trial_splits
from relmine.model.vocabulary import Vocabulary
from relmine.parallel import core_count
from relmine.progress import Progress
from relmine.search.engine import Found

LEAST_OF_A_CLASS = 3
# The learners take a sample of a larger set. The class-conditional distributions use it all.
MOST_BAGS = 30_000
_TOP_FEATURES = 20


def fit_model(
    bags: BagSet,
    options: SearchOptions,
    *,
    learner: Literal["auto"] | Learner = "auto",
    seed: int = 0,
    progress: Progress | None = None,
) -> TrainedModel:
    progress = progress or Progress()
    if (bags.labels == UNLABELLED).any():
        bags = bags.take(np.flatnonzero(bags.labels != UNLABELLED))
    counts = class_counts(bags.labels)
    if min(counts.positive, counts.negative) < LEAST_OF_A_CLASS:
        raise InputError(
            f"A model needs at least {LEAST_OF_A_CLASS} training bags of each class, but there are "
            f"{counts.positive} positive and {counts.negative} negative."
        )
    if options.score != "chi2":
        raise InputError("A model finds its structures by chi-squared. Leave `score` out.")

    progress.report("building features")
    features = FeatureTable.fit(bags)
    sample = bags.take(_sample(bags, MOST_BAGS, seed))
    class_weights = np.bincount(bags.labels) / np.bincount(sample.labels)
    weights = class_weights[sample.labels]
    columns, table = _training_table(features, sample, progress)
    aggregates = int((columns < len(features.aggregates)).sum())
    trainers = _trainers(learner, sample, aggregates, seed, options.threads or core_count(), progress)
    splits = trial_splits(sample, seed)
    miner = Miner(sample, options, len(splits) + 1, progress)

    def examples(positions: Ints, found: Sequence[Found]) -> Examples:
        covered = np.array([one.covered[positions] for one in found]).reshape(-1, len(positions))
        return Examples(positions, joined(table[positions], covered), sample.labels[positions])

    trials: dict[Learner, list[Floats]] = {name: [] for name in trainers}
    for number, (inside, outside) in enumerate(splits):
        progress.report("trying learners", number, len(splits))
        found = miner.structures(inside) if learner not in ("tree", "kernel") else []
        train, test = examples(inside, found), examples(outside, found)
        for name, trainer in trainers.items():
            progress.check()
            trials[name].append(trainer.trials(train, test))

    tested = np.concatenate([outside for _, outside in splits])
    calibrator = Calibrator(sample.labels[tested], weights[tested])
    best = [_best_setting(np.hstack(tried), calibrator) for tried in trials.values()]
    scores = np.array([row for _, row in best])
    shares, slopes, intercept = calibrator.blend(scores)

    progress.report("fitting the model")
    everything = np.arange(len(sample))
    found = miner.structures(everything)
    train = examples(everything, found)
    scorers: list[Any] = [
        trainer.fit(train, setting) if slope > 0 or learner != "auto" else None
        for trainer, (setting, _), slope in zip(trainers.values(), best, slopes, strict=True)
    ]
    members = [
        Member(scorer, float(slope)) for scorer, slope in zip(scorers, slopes, strict=True) if slope > 0
    ]
    validation = calibrator.validation(slopes @ scores + intercept)
    # The trials' learners saw fewer bags, and so sit at another level. Many bags show the final ones' level,
    # unless a kernel has learnt them by heart.
    tabular = [(one.slope, one.scorer) for one in members if one.scorer.kind != "machine"]
    if len(sample) >= MANY_BAGS and 0 < len(tabular) == len(members):
        log_odds = np.sum([slope * scorer.scores(train.table) for slope, scorer in tabular], axis=0)
        intercept = matching_intercept(log_odds[tested], sample.labels[tested], weights[tested])
    structures = [KnownStructure.of(one, sample, class_weights) for one in found]
    names = column_names(features, columns, structures)
    tree: Forest | None = dict(zip(trainers, scorers, strict=True)).get("tree")
    info = ModelInfo(
        created_at=datetime.now(UTC),
        version=version("relmine"),
        classes=bags.schema.classes,
        bags=counts,
        learners=[
            LearnerReport(learner=name, weight=share, **dict(calibrator.validation(calibrator.log_odds(row))))
            for name, share, row in zip(trainers, shares, scores, strict=True)
        ],
        validation=validation,
        feature_count=len(columns),
        structure_count=len(structures),
        top_features=_top_features(members, train, names, seed),
        tree=tree and tree.text(names),
        search=next((one for one in miner.summaries if not one.complete), miner.summaries[-1]),
    )
    return TrainedModel(
        info, bags.schema, Vocabulary.of(bags), features, columns, structures, members, intercept
    )


def _sample(bags: BagSet, most: int, seed: int) -> Ints:
    """The positions of at most `most` bags, with all of a rare class.

    Their order comes from their ids, so that the order of the input changes no model.
    """
    order, totals = shuffled(bags.ids, seed, "model"), np.bincount(bags.labels)
    kept = np.minimum(totals, np.maximum(most // 2, most - totals[::-1]))
    return np.concatenate([order[bags.labels[order] == label][: kept[label]] for label in (0, 1)])


def _training_table(features: FeatureTable, bags: BagSet, progress: Progress) -> tuple[Ints, Floats]:
    """The columns that vary and that repeat no earlier one, and their values."""
    offered = features.for_learners()
    table = np.empty((len(bags), len(offered)), np.float32, order="F")
    for positions, batch in batches(bags):
        progress.check()
        table[positions] = narrowed(features.compute(Walker(batch), training=True)[:, offered])
    first: dict[bytes, int] = {}
    for number, column in enumerate(table.T):
        if np.fmin.reduce(column) < np.fmax.reduce(column):
            first.setdefault(blake2b(column.tobytes()).digest(), number)
    kept = list(first.values())
    return offered[kept], np.ascontiguousarray(table[:, kept])


def _trainers(
    learner: str, bags: BagSet, aggregates: int, seed: int, threads: int, progress: Progress
) -> dict[Learner, Trainer]:
    trainers: dict[Learner, Trainer] = {
        "logistic": LogisticTrainer(),
        "tree": TreeTrainer(aggregates, seed, threads, progress),
        "boosted": BoostedTrainer(len(bags), seed, threads, progress),
    }
    # Paths from a root describe a bag better than its likeness to others does, and at less cost.
    if learner == "kernel" or (learner == "auto" and bags.roots is None):
        kernel = machine.KernelTrainer(bags, _sample(bags, machine.MOST_BAGS, seed), progress)
        if kernel.usable:
            trainers["kernel"] = kernel
        elif learner == "kernel":
            raise InputError("These bags are too large for the `kernel` learner to compare. Choose another.")
    return {
        name: trainers[name] for name in get_args(Learner) if name in trainers and learner in ("auto", name)
    }


def _best_setting(scores: Floats, calibrator: Calibrator) -> tuple[int, Floats]:
    setting = int(np.argmin([calibrator.loss(calibrator.log_odds(row)) for row in scores]))
    return setting, scores[setting]


def _top_features(members: list[Member], train: Examples, names: list[str], seed: int) -> list[FeatureReport]:
    rows = np.random.default_rng(seed).permutation(len(train.labels))[:1000]
    moved = np.abs(effects(members, train.table[rows])).mean(axis=0)
    return [
        FeatureReport(name=names[column], importance=moved[column] / moved.sum())
        for column in np.argsort(-moved, kind="stable")[:_TOP_FEATURES]
        if moved[column] > 0
    ]

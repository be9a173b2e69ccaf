"""A features request: the feature table of a source, as Parquet or CSV."""

from collections.abc import Iterator
from io import BytesIO
from typing import IO

import numpy as np

from relmine.bags.bagset import BagSet, Floats
from relmine.contract.base import Notice
from relmine.contract.model import FeaturesRequest, FeaturesResult, PredictRequest
from relmine.errors import InputError, LimitError
from relmine.features.export import write_table
from relmine.features.paths import Walker
from relmine.features.table import FeatureTable, batches
from relmine.model.known import KnownStructure
from relmine.pipeline.context import Context
from relmine.pipeline.models import find_model
from relmine.pipeline.predict import bags_to_score, chosen_bags
from relmine.pipeline.source import load_bags
from relmine.search.matching import Matcher

# A job holds its file in memory. The command writes as it goes, and has no limit.
MOST_CELLS_IN_A_JOB = 100_000_000


def run(request: FeaturesRequest, context: Context) -> FeaturesResult:
    result = export_features(request, context, file := BytesIO(), MOST_CELLS_IN_A_JOB)
    context.artifacts[result.file] = file.getvalue()
    return result


def export_features(
    request: FeaturesRequest, context: Context, file: IO[bytes], most_cells: float = np.inf
) -> FeaturesResult:
    bags, features, structures, notices = _subject(request, context)
    names = features.names + [one.description for one in structures]
    if len(bags) * len(names) > most_cells:
        raise LimitError(
            f"{len(bags):,} bags with {len(names):,} features are over {most_cells:,} cells. "
            "Use `relmine features`, which writes as it goes."
        )

    def pieces() -> Iterator[tuple[BagSet, Floats]]:
        for positions, batch in batches(bags):
            context.progress.check()
            context.progress.report("writing features", positions.start, len(bags))
            # Any of these may have been a training bag, so each hides the labels of its own block.
            table = features.compute(Walker(batch), training=True)
            if structures:
                covered = Matcher(batch).covers([one.structure for one in structures])
                table = np.concatenate([table.T, covered.astype(float)]).T
            yield batch, table

    whole_ids = all(isinstance(name, int) for name in bags.ids)
    write_table(pieces(), names, file, whole_ids=whole_ids, as_csv=request.format == "csv")
    return FeaturesResult(
        bags=len(bags), feature_count=len(names), file=f"features.{request.format}", warnings=notices
    )


def _subject(
    request: FeaturesRequest, context: Context
) -> tuple[BagSet, FeatureTable, list[KnownStructure], list[Notice]]:
    """With a model, its features and structures. Without one, features fitted to these very bags."""
    scoring = PredictRequest(
        **request.model_dump(exclude={"kind", "format"}) | {"model": request.model or ""}
    )
    model = None if request.model is None else find_model(request.model, context)
    if request.bags is None and request.bagset is None and context.bags is None:
        scoring.examples = request.examples or "labelled"
    if model is not None:
        bags, notices = bags_to_score(scoring, model, context)
    else:
        bags, notices = chosen_bags(load_bags(request, context, examples=scoring.examples), scoring), []
    if not len(bags):
        raise InputError(f"There are no {request.examples} bags to describe.")
    if model is not None:
        return bags, model.features, model.structures, notices
    context.progress.report("building features")
    return bags, FeatureTable.fit(bags), [], notices

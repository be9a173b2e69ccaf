"""The feature table of a source, for export."""

import numpy as np

from relmine.bags.bagset import BagSet, Floats
from relmine.contract.base import Notice
from relmine.contract.model import PredictRequest
from relmine.features.table import FeatureTable
from relmine.pipeline.context import Context
from relmine.pipeline.models import find_model
from relmine.pipeline.predict import bags_to_score, chosen_bags
from relmine.pipeline.source import load_bags
from relmine.search.matching import Matcher


def feature_table(
    request: PredictRequest, context: Context
) -> tuple[BagSet, list[str], Floats, list[Notice]]:
    """With a model, its features and structures. Without one, features fitted to these very bags."""
    if not request.model:
        bags = load_bags(request, context, examples=request.examples or "labelled")
        if request.task is None:
            bags = chosen_bags(bags, request)
        context.progress.report("building features")
        features = FeatureTable.fit(bags)
        return bags, features.names, features.transform(bags, training=True), []
    model = find_model(request.model, context)
    bags, notices = bags_to_score(request, model, context)
    context.progress.report("building features")
    covered = Matcher(bags).covers([one.structure for one in model.structures])
    names = model.features.names + [one.description for one in model.structures]
    # Any of these may have been a training bag, so each hides the labels of its own fold.
    return bags, names, np.hstack([model.features.transform(bags, training=True), covered.T]), notices

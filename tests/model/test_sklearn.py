from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from relmine.bags.jsonl import parse_bags
from relmine.errors import InputError
from relmine.sklearn import BagClassifier, BagFeatures, samples
from tests.features.shop import fans, shoppers

GRAPHS = [maker(5 + number % 4) for number in range(12) for maker in (nx.star_graph, nx.cycle_graph)]
NAMES = ["star", "ring"] * 12


def test_the_transformer_works_in_a_pipeline_under_cross_validation():
    bags = parse_bags(shoppers(120, noise=0))
    pipeline = make_pipeline(BagFeatures(), StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, samples(bags), bags.labels, cv=2).mean() > 0.85


def test_fit_transform_hides_each_bags_own_label():
    bags, features = parse_bags(fans(200, informative=False)), BagFeatures()
    hidden, shown = features.fit_transform(bags, bags.labels), features.transform(bags)
    assert hidden.shape == (200, len(features.get_feature_names_out())) and np.isfinite(hidden).all()
    assert abs(np.corrcoef(hidden[:, -1], bags.labels)[0, 1]) < 0.25
    assert np.corrcoef(shown[:, -1], bags.labels)[0, 1] > 0.5


def test_without_labels_there_are_only_aggregates():
    names = BagFeatures(max_aggregates=7).fit(parse_bags(shoppers(30))).get_feature_names_out()
    assert len(names) == 7 and not any("class" in name for name in names)


def test_the_classifier_takes_networkx_graphs_and_any_two_labels():
    classifier = clone(BagClassifier("logistic", threads=1))
    assert cross_val_score(classifier, GRAPHS, NAMES, cv=2).tolist() == [1, 1]
    new = [nx.cycle_graph(7), nx.star_graph(6)]
    assert classifier.fit(GRAPHS, NAMES).predict(new).tolist() == ["ring", "star"]
    np.testing.assert_allclose(classifier.predict_proba(new).sum(axis=1), 1)


def test_misuse_names_its_cause():
    with pytest.raises(NotFittedError):
        BagClassifier().predict(GRAPHS)
    with pytest.raises(InputError, match="24 bags, but 2 labels"):
        BagClassifier().fit(GRAPHS, [0, 1])
    with pytest.raises(InputError, match="they have 3"):
        BagClassifier().fit(GRAPHS, [0, 1, 2] * 8)
    with pytest.raises(InputError, match="learner"):
        BagClassifier("forest").fit(GRAPHS, NAMES)


def test_the_example_in_the_docs_runs():
    page, names = (Path(__file__).parents[2] / "docs/models.md").read_text(), {}
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert names["scores"].min() == 1 and names["predicted"].tolist() == ["star"]

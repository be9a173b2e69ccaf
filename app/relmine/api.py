"""relmine from Python: the requests of the CLI and the REST API, on NetworkX graphs too."""

import os
from collections.abc import Iterable, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, Unpack, cast

from pydantic import BaseModel, PrivateAttr

from relmine.bags.binary import read_binary
from relmine.bags.builder import Graphs, from_networkx
from relmine.bags.labels import label_text
from relmine.contract.base import Model
from relmine.contract.checking import checked
from relmine.contract.evaluate import SCORES_FILE, EvaluateRequest, EvaluateResult
from relmine.contract.keywords import EvaluateKeywords, MineKeywords, PredictKeywords, TrainKeywords
from relmine.contract.load import LoadRequest, LoadResult
from relmine.contract.mine import MatchPage, MineRequest, MineResult
from relmine.contract.model import PredictRequest, PredictResult, TrainRequest, TrainResult
from relmine.errors import InputError, NotFoundError
from relmine.interrupt import Notes, cancel_on_interrupt
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

_MODEL_FILE = "model.relmine"


class _Shown(Model):
    """A result that shows itself in a notebook."""

    _artifacts: dict[str, bytes] = PrivateAttr(default_factory=dict)

    def _repr_html_(self) -> str:
        from relmine.report.page import notebook_html

        return notebook_html(cast("Any", self))

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write the self-contained page that `--report` writes."""
        from relmine.report.page import render_report

        Path(path).write_text(render_report(cast("Any", self)), "utf-8")


class Findings(_Shown, MineResult):
    """The result of `mine`."""

    def matches(self, rank: int = 1, cursor: str | None = None, limit: int = 50) -> MatchPage:
        """A page of the bags that a structure covers, with the objects that match it."""
        from relmine.judge.matches import COVERED_BAGS, match_page

        if not 1 <= rank <= len(self.structures):
            raise NotFoundError(f"No structure has rank {rank}: there are {len(self.structures)}.")
        return match_page(
            read_binary(BytesIO(self._artifacts[COVERED_BAGS])), self.structures[rank - 1], cursor, limit
        )

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        from relmine.report.exports import findings_csv

        Path(path).write_bytes(findings_csv(self).encode())

    def save_graphml(self, path: str | os.PathLike[str]) -> None:
        from relmine.report.exports import findings_graphml

        Path(path).write_bytes(findings_graphml(self).encode())


class Evaluation(_Shown, EvaluateResult):
    """The result of `evaluate`."""

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Write each test bag's score by each method."""
        Path(path).write_bytes(self._artifacts[SCORES_FILE])


class Trained(_Shown, TrainResult):
    """The result of `train`. `predict` takes it as its model."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, for `predict` or `relmine predict`."""
        Path(path).write_bytes(self._artifacts[_MODEL_FILE])


class Predictions(_Shown, PredictResult):
    """The result of `predict`."""


class Loading(_Shown, LoadResult):
    """The result of `load_tables`."""


def load_tables(
    source: str | os.PathLike[str], folder: str | os.PathLike[str] | None = None, *, force: bool = False
) -> Loading:
    """Load tables into Neo4j, as `relmine load` does. `source` is a built-in mapping or a `.toml` file."""
    return _run(LoadRequest, Loading, None, None, {"source": source, "folder": folder, "force": force})


def mine(
    graphs: Graphs | None = None, labels: Iterable[object] | None = None, **options: Unpack[MineKeywords]
) -> Findings:
    """Find the structures that predict the label.

    Each item of `graphs` is a bag: a NetworkX graph, or a list of them. A node's or an edge's "label" is its
    type, and its other data are attributes. `graph.graph` may hold the bag's "id", "label", "root" and
    "as_of". In place of graphs, name a `task`, or a file as `bags`. The options are those of `relmine mine`.

    An interrupt during the search returns the best structures so far. Bad input raises `InputError`.
    """
    return _run(MineRequest, Findings, graphs, labels, options)


def evaluate(
    graphs: Graphs | None = None, labels: Iterable[object] | None = None, **options: Unpack[EvaluateKeywords]
) -> Evaluation:
    """Measure how well each method predicts bags that it has not seen. The bags are given as for `mine`."""
    return _run(EvaluateRequest, Evaluation, graphs, labels, options)


def train(
    graphs: Graphs | None = None, labels: Iterable[object] | None = None, **options: Unpack[TrainKeywords]
) -> Trained:
    """Fit a model for `predict`. The bags are given as for `mine`."""
    return _run(TrainRequest, Trained, graphs, labels, options)


def predict(
    model: Trained | str | os.PathLike[str], graphs: Graphs | None = None, **options: Unpack[PredictKeywords]
) -> Predictions:
    """Score bags with the result of `train`, a model file or a stored model's name.

    With no graphs and no other source, the model's own task is used.
    """
    if isinstance(model, Trained):
        named = {**options, "model": model.model.name or "model"}
        return _run(PredictRequest, Predictions, graphs, None, named, model._artifacts)
    return _run(PredictRequest, Predictions, graphs, None, {**options, "model": model})


def _run[Shown: _Shown](
    request_type: type[Any],
    result_type: type[Shown],
    graphs: Graphs | None,
    labels: Iterable[object] | None,
    options: Mapping[str, Any],
    artifacts: Mapping[str, bytes] | None = None,
) -> Shown:
    values = {name: _plain(value) for name, value in options.items() if value is not None}
    for name in "exclude", "methods", "ids":
        if isinstance(values.get(name), str):
            values[name] = [values[name]]
    if "positive" in values:
        values["positive"] = label_text(values["positive"])
    request = checked(request_type, values)
    if isinstance(graphs, str | os.PathLike):
        raise InputError("Name a file as `bags=...`, or a task as `task=...`.")
    if graphs is None and labels is not None:
        raise InputError("`labels` go with `graphs`. A task or a file has its own.")
    bags = None if graphs is None else from_networkx(graphs, labels, positive=request.positive)
    context = Context(progress=Notes(), bags=bags, artifacts=dict(artifacts or {}))
    with cancel_on_interrupt(context.progress):
        shown = result_type.model_construct(**dict(run(request, context)))
    shown._artifacts = context.artifacts
    return cast(Shown, shown)


def _plain(value: object) -> object:
    """Python's own ways to say what a request holds as JSON."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple):
        return [item.model_dump() if isinstance(item, BaseModel) else item for item in value]
    return value

"""One self-contained page for any result, and the same for a notebook."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from relmine.bags.parts import structure_from_json
from relmine.bags.schema import RECORD_ATTRIBUTES
from relmine.report import curves
from relmine.report.html import render
from relmine.report.svg import structure_svg

if TYPE_CHECKING:
    from relmine.contract.evaluate import EvaluateResult
    from relmine.contract.mine import Finding, MineResult
    from relmine.contract.service import Job, JobResult

# A browser slows down on much more than this. The JSON and the CSV have the rest.
MOST_PREDICTIONS = 1000
MOST_ROWS_IN_A_NOTEBOOK = 20


@dataclass(frozen=True)
class Rates:
    """For the class that a structure favours."""

    precision: float
    recall: float
    usual: float  # the share of that class

    @property
    def lift(self) -> float:
        return self.precision / self.usual


def render_report(result: JobResult | None, *, job: Job | None = None) -> str:
    """With a job, the page also shows its state and links to its files, and the result may be missing."""
    return render("report.html", notebook=False, most=MOST_PREDICTIONS, **_values(result, job))


def notebook_html(result: JobResult) -> str:
    """A fragment with no script, whose styles touch nothing outside it."""
    return render("notebook.html", notebook=True, most=MOST_ROWS_IN_A_NOTEBOOK, **_values(result, None))


def _values(result: JobResult | None, job: Job | None) -> dict[str, Any]:
    if result is None and job is None:
        raise ValueError("A report needs a result or a job.")
    asked = getattr(result, "request", None)
    request: Mapping[str, Any] = (
        asked.model_dump(mode="json", exclude_defaults=True) if asked else (job and job.request) or {}
    )
    kind = result.kind if result else job and job.kind
    values = {"result": result, "job": job, "kind": kind, "request": {"kind": kind, **request}}
    if result and result.kind == "mine":
        values |= _mine_values(result)
    elif result and result.kind == "evaluate":
        values |= _evaluate_values(result)
    return values


def _mine_values(result: MineResult) -> dict[str, Any]:
    def picture(parts: list[Any]) -> Markup:
        return Markup(structure_svg(structure_from_json(parts), result.bag_schema))

    tested = {
        condition["attribute"]
        for finding in result.structures
        for part in finding.parts
        for node in part["nodes"]
        for condition in node.get("conditions", [])
    }
    has_records = not tested.isdisjoint(RECORD_ATTRIBUTES)
    return {"picture": picture, "rates_of": _rates, "script_of": _script, "has_records": has_records}


def _rates(finding: Finding) -> Rates | None:
    """On the held-out bags, if there are any. None if nothing is covered, or the class is absent."""
    table = finding.holdout.table if finding.holdout else finding.table
    hits, missed = (table.tp, table.fn) if finding.favours == "positive" else (table.fp, table.tn)
    covered, members = table.tp + table.fp, hits + missed
    if not (covered and members):
        return None
    return Rates(hits / covered, hits / members, members / (covered + table.fn + table.tn))


def _script(finding: Finding) -> str:
    # It loads Neo4j's driver, which a report on a file can do without.
    from relmine.report.script import cypher_script

    return cypher_script(finding.cypher or "", finding.cypher_params or {})


def _evaluate_values(result: EvaluateResult) -> dict[str, Any]:
    tested, methods = result.split.test, result.methods.items()
    base_rate = tested.positive / (tested.positive + tested.negative)
    return {
        "base_rate": base_rate,
        "swatch": curves.swatch_svg,
        "roc": curves.roc_svg({name: method.roc for name, method in methods}),
        "precision_recall": curves.precision_recall_svg(
            {name: method.precision_recall for name, method in methods}, base_rate
        ),
    }

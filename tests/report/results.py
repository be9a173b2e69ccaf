"""Made-up results of every kind, with `text` in each place that a user's words can reach."""

from datetime import UTC, datetime, timedelta

from relmine.bags.parts import part_to_json
from relmine.bags.schema import Schema
from relmine.contract.evaluate import EvaluateResult
from relmine.contract.load import LoadResult
from relmine.contract.mine import MatchPage, MineResult
from relmine.contract.model import FeaturesResult, PredictResult, TrainResult
from relmine.contract.service import Job, Page, Schedule
from relmine.report.jobs import render_jobs
from relmine.report.matches import render_matches
from relmine.report.page import render_report
from relmine.report.sentences import describe
from relmine.structures import Condition, Part, PartEdge, PartNode

AWKWARD = "=1+1 <script>window.ran=1</script><img src=x onerror=window.ran=1>\"'&amp;{{7*7}}"
NOW = datetime(2020, 3, 1, 9, 30, tzinfo=UTC)
BAGS = {"positive": 80, "negative": 320}
TABLE = {"tp": 30, "fp": 10, "fn": 30, "tn": 230}
SPACE = {"max_edges": 2, "max_conditions": 1, "max_parts": 3, "cut_points": 8}
SPACE |= {"counts": True, "direction": "positive", "rooted": True}
SEARCH = {"complete": True, "evaluated": 12345, "seconds": 0.42, "space": SPACE}
ORIGIN = {"version": "0.1.0", "fingerprint": "f" * 64}
SCORES = {"accuracy": 0.85, "auroc": 0.875, "average_precision": 0.625}


def warnings(text):
    return [{"code": "leak", "message": f"Beware of {text}, or `exclude` `{text}`."}]


def mined(text, **changes):
    schema = Schema(classes=(f"not {text}", text), wording={"nodes": {text: {"noun": text}}})
    tests = (Condition(text, "=", text), Condition("size", ">=", 3.0))
    nodes = (PartNode("Shop"), PartNode(text, tests))
    part = Part(nodes, (PartEdge(1, 0, text, tests[:1]),), True, True, counted=1, at_least=2)
    holdout = {"table": {"tp": 8, "fp": 2, "fn": 12, "tn": 78}, "precision": 0.8, "recall": 0.4, "lift": 4}
    finding = {
        "rank": 1,
        "description": f"{text}: {describe((part,), schema)}",
        "chi2": 87.25,
        "favours": "positive",
        "table": TABLE,
        "parts": [part_to_json(part)],
        "holdout": holdout | {"lift_interval": (2.5, 4.75), "p_value": 0.001, "p_adjusted": 0.002},
        "p_adjusted": 0.002,
        "significant": True,
        "examples": [{"id": text, "name": f"{text}!", "label": 1}],
        "cypher": f"MATCH (n:`{text}`)\nRETURN n.id AS id",
        "cypher_params": {"value": text},
    }
    fields = {
        "bags": BAGS,
        "search": SEARCH,
        "confirmation": {
            "test": "holdout",
            "searched": {"positive": 60, "negative": 240},
            "held_out": {"positive": 20, "negative": 80},
            "held_out_from": NOW,
        },
        "structures": [finding, finding | {"rank": 2, "p_adjusted": 0.0501, "significant": False}],
        "warnings": warnings(text),
        "request": {"task": text, "params": {text: text}},
        "seed": 0,
        "bag_schema": schema,
    }
    return MineResult(**fields | ORIGIN | changes)


def evaluated(text):
    structure = {"description": text, "parts": [], "chi2": 9.5, "table": TABLE}
    fold = {"fold": 1, "accuracy": 0.9, "auroc": 0.8, "threshold": 0.75, "structure": structure}
    method = SCORES | {"accuracy_at_half": 0.6, "balanced_accuracy": 0.7, "table": TABLE, "seconds": 75}
    method |= {"roc": [(0, 0), (0.25, 0.75), (1, 1)], "precision_recall": [(0, 1), (0.75, 0.5), (1, 0.2)]}
    method |= {"complete": True, "exact": True, "folds": [fold, fold | {"fold": 2, "auroc": None}]}
    other = method | {"roc": [(0, 0), (0.5, 0.75), (1, 1)], "exact": False}
    return EvaluateResult(
        bags=BAGS,
        classes=("other", text),
        split={"kind": "folds", "folds": 2, "test": BAGS},
        majority_accuracy=0.8,
        methods={"top": method, "knn": other | {"folds": [fold | {"structure": None}]}},
        warnings=warnings(text),
        seconds=80,
        request={"bags": text},
        **ORIGIN,
    )


def trained(text):
    scores = SCORES | {"log_loss": 0.3}
    model = {"created_at": NOW, "classes": ("other", text), "bags": BAGS, "validation": scores}
    model |= {"learners": [scores | {"learner": "tree", "weight": 1}], "tree": text, "search": SEARCH}
    model |= {"feature_count": 9, "structure_count": 1, "top_features": [{"name": text, "importance": 0.5}]}
    return TrainResult(request={"task": text}, model=model | ORIGIN, seconds=2, warnings=warnings(text))


def predicted(text, count=2):
    nodes = [{"type": text, "name": text}]
    reason = {"description": text, "matched": True, "degree": 1, "precision": 0.4, "nodes": nodes}
    prediction = {
        "name": text,
        "probability": 0.99999,
        "label": 1,
        "reasons": [reason, reason | {"matched": False, "degree": 0.8, "missing": [text]}],
        "factors": [
            {"feature": text, "value": None, "effect": -0.5, "nodes": nodes},
            {"feature": "matches a pen", "value": 1, "effect": 0.25, "structure": True},
        ],
    }
    return PredictResult(
        model=text,
        classes=("other", text),
        base_rate=0.2,
        scored=count,
        predictions=[prediction | {"id": number} for number in range(count)],
        warnings=warnings(text),
    )


def loaded(text):
    rows = {"name": text, "read": 1200, "loaded": 1100, "skipped": {text: 100}}
    return LoadResult(
        source=text,
        method="update",
        downloaded=[text],
        tables=[rows | {"file": text}],
        nodes=[rows],
        relationships=[rows],
        warnings=warnings(text),
    )


def exported(text):
    return FeaturesResult(bags=400, feature_count=9, file=text, warnings=warnings(text))


def matched(text):
    nodes = [{"type": text, "id": None, "name": text if n else None, "position": n} for n in range(25)]
    match = {"id": 7, "name": text, "label": None, "parts": [[nodes[:1], nodes]]}
    return render_matches(mined(text), 1, MatchPage(items=[match], next="1", total=40), limit=1)


def job(text, result=None, **changes):
    fields = dict.fromkeys(Job.model_fields) | {
        "id": "job-2",
        "kind": result.kind if result else "mine",
        "status": "succeeded",
        "created_at": NOW,
        "started_at": NOW,
        "finished_at": NOW + timedelta(seconds=4),
        "attempts": 1,
        "progress": {"stage": text, "done": 1, "total": 4, "note": text},
        "request": {"task": text, "params": {"of": text}},
        "result": result,
        "files": [],
    }
    return Job(**fields | changes)


def scheduled(text):
    change = {"description": text, "rank": 1, "chi2": 87.25, "previous_rank": 3, "previous_chi2": 40}
    changes = {
        "since": "job-1",
        "new": [change | {"rank": 2, "previous_rank": None, "previous_chi2": None}],
        "gone": [change | {"rank": None, "chi2": None}],
        "stronger": [change],
    }
    return job(text, mined(text), schedule="weekly", changes=changes, load=loaded(text))


def failed(text):
    return job(text, status="failed", error={"title": text, "status": 422, "detail": text, "code": "input"})


RESULTS = {
    "mine": mined,
    "evaluate": evaluated,
    "train": trained,
    "predict": predicted,
    "load": loaded,
    "features": exported,
}


def pages(text):
    jobs = {
        "scheduled": scheduled(text),
        "failed": failed(text),
        "running": job(text, status="running", finished_at=None),
    }
    schedule = Schedule(
        name="weekly",
        cron="0 6 * * 1",
        job={"kind": "mine", "task": text},
        paused=False,
        created_at=NOW,
        next_run=NOW,
        last_job="job-2",
        last_success=None,
    )
    return (
        {kind: render_report(make(text)) for kind, make in RESULTS.items()}
        | {name: render_report(one.result, job=one) for name, one in jobs.items()}
        | {"matches": matched(text)}
        | {"jobs": render_jobs(Page[Job](items=list(jobs.values()), next="?cursor=1"), [schedule])}
    )

"""The request examples of Swagger UI. A test sends each as it stands, in this order."""

from typing import Any

from fastapi.openapi.models import Example


def _ring_or_chain(number: int, ring: bool) -> dict[str, Any]:
    edges = [(0, 1), (1, 2), (2, 0)] if ring else [(0, 1), (1, 2)]
    graph = {
        "nodes": [{"id": node, "label": "Account"} for node in range(3)],
        "edges": [{"source": source, "target": target, "label": "PAID"} for source, target in edges],
    }
    return {"id": f"case-{number}", "label": int(ring), "graphs": [graph]}


_YEARS = {"first_year": 1970, "last_year": 2000}

BAG_SET = {"name": "rings", "bags": [_ring_or_chain(number, number % 2 == 0) for number in range(20)]}

JOBS = {
    "mine": Example(
        summary="Mine a built-in task",
        description="Needs the movie data: `relmine demo --serve`, or `relmine load imdb`.",
        value={"kind": "mine", "task": "oscars", "params": _YEARS, "top": 10},
    ),
    "bagset": Example(
        summary="Mine uploaded bags",
        description="Send the example of `POST /v1/bagsets` first.",
        value={"kind": "mine", "bagset": "rings"},
    ),
    "evaluate": Example(
        summary="Cross-validate",
        value={"kind": "evaluate", "task": "acclaimed", "methods": ["top", "or"], "folds": 3},
    ),
    "train": Example(summary="Train a model", value={"kind": "train", "task": "oscars", "name": "oscars"}),
    "predict": Example(
        summary="Score later films",
        description="Send the example that trains a model first.",
        value={"kind": "predict", "model": "oscars", "params": {"first_year": 2001, "last_year": 2005}},
    ),
    "load": Example(
        summary="Download IMDb's files and load them",
        description="Downloads over 1 GB.",
        value={"kind": "load", "source": "imdb"},
    ),
}

SCHEDULES = {
    "weekly": Example(
        summary="Mine the last 30 years every Monday",
        value={
            "name": "weekly",
            "cron": "0 6 * * MON",
            "timezone": "Europe/London",
            "job": {
                "kind": "mine",
                "task": "oscars",
                "params": {"first_year": "today-30", "last_year": "today"},
            },
        },
    )
}

TASKS = {
    "popular": Example(
        summary="Another label for the movie bags",
        value={
            "name": "popular",
            "task_toml": 'format = 1\nextends = "movies"\ndescription = "Which films get many votes?"\n',
            "examples_cypher": "MATCH (film:Movie) WHERE $first_year <= film.year <= $last_year\n"
            "RETURN film AS root, film.id AS id, date({year: film.year}) AS as_of,\n"
            "       film.votes >= 10000 AS label, null AS known_at",
        },
    )
}

PREDICTIONS = {"ids": Example(summary="Score a film by its id", value={"ids": ["tt0000100"], "reasons": 3})}

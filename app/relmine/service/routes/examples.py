"""The request examples of Swagger UI. A test sends each as it stands, in the order of the file."""

import tomllib
from pathlib import Path
from typing import Any

_EXAMPLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())


def _ring_or_chain(number: int) -> dict[str, Any]:
    is_ring = number % 2 == 0
    graph = {
        "nodes": [{"id": node, "label": "Account"} for node in range(3)],
        "edges": [{"source": node, "target": (node + 1) % 3, "label": "PAID"} for node in range(2 + is_ring)],
    }
    return {"id": f"case-{number}", "label": int(is_ring), "graphs": [graph]}


BAG_SET = {"name": "rings", "bags": list(map(_ring_or_chain, range(20)))}
JOBS = _EXAMPLES["jobs"]
SCHEDULES = _EXAMPLES["schedules"]
TASKS = _EXAMPLES["tasks"]
PREDICTIONS = _EXAMPLES["predictions"]
# For the paths that name what the bodies above have made.
NAMES = _EXAMPLES["names"]

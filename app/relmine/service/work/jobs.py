"""A job's own work."""

from typing import Any

from relmine.contract.checking import checked
from relmine.contract.model import TrainRequest
from relmine.contract.service import JobRequest
from relmine.pipeline.context import Context
from relmine.pipeline.run import run


def run_request(context: Context, stored: dict[str, Any], job: str) -> tuple[str, dict[str, bytes]]:
    """The result as JSON, and the files that go with it."""
    # Checked again, since an earlier release may have accepted it.
    request: JobRequest = checked(JobRequest, stored)  # type: ignore[arg-type]
    if isinstance(request, TrainRequest) and request.name is None:
        request.name = job
    return run(request, context).model_dump_json(), context.artifacts

"""The service's front page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from relmine.report.html import render

if TYPE_CHECKING:
    from relmine.contract.service import Job, Page, Schedule


def render_jobs(jobs: Page[Job], schedules: Sequence[Schedule]) -> str:
    """`jobs.next` becomes the link to older jobs."""
    busy = any(job.status in ("queued", "running") for job in jobs.items)
    return render("jobs.html", jobs=jobs, schedules=schedules, busy=busy)

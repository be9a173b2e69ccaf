"""A stored job as a page, a picture, a list of matches or an export."""

from io import BytesIO

from relmine.bags.bagset import BagSet
from relmine.bags.binary import read_binary
from relmine.bags.parts import structure_from_json
from relmine.contract.mine import Finding, MineResult
from relmine.contract.service import Job
from relmine.errors import NotFoundError
from relmine.judge.matches import COVERED_BAGS, match_page
from relmine.pipeline.context import Context
from relmine.report.exports import findings_csv, findings_graphml
from relmine.report.matches import render_matches
from relmine.report.page import render_report
from relmine.report.svg import structure_svg
from relmine.service.replies import shown_job, to_json
from relmine.store.blobs import ConflictError
from relmine.store.database import open_database
from relmine.store.jobs import UNFINISHED, Jobs


def report(context: Context, job: str) -> str:
    parsed = Job.model_validate_json(to_json(shown_job(_jobs(context).get(job))))
    return render_report(parsed.result, job=parsed)


def picture(context: Context, job: str, rank: int) -> str:
    result = _mined(context, job)
    return structure_svg(structure_from_json(_finding(result, rank).parts), result.bag_schema)


def matches(context: Context, job: str, rank: int, cursor: str | None, limit: int) -> str:
    finding = _finding(_mined(context, job), rank)
    return match_page(_covered_bags(context, job), finding, cursor, limit).model_dump_json()


def matches_html(context: Context, job: str, rank: int, cursor: str | None, limit: int) -> str:
    result = _mined(context, job)
    finding = _finding(result, rank)
    return render_matches(
        result, rank, match_page(_covered_bags(context, job), finding, cursor, limit), limit
    )


def csv(context: Context, job: str) -> str:
    return findings_csv(_mined(context, job))


def graphml(context: Context, job: str) -> str:
    return findings_graphml(_mined(context, job))


def _jobs(context: Context) -> Jobs:
    return Jobs(open_database(context.settings))


def _covered_bags(context: Context, job: str) -> BagSet:
    return read_binary(BytesIO(_jobs(context).file(job, COVERED_BAGS)))


def _mined(context: Context, job: str) -> MineResult:
    row = _jobs(context).get(job)
    if row.kind != "mine":
        raise NotFoundError(f"Only a `mine` job has structures, and this one's kind is `{row.kind}`.")
    if row.result is None:
        verb = "is still" if row.status in UNFINISHED else "has no result: its status is"
        raise ConflictError(f"The job {verb} {row.status}.")
    return MineResult.model_validate_json(row.result)


def _finding(result: MineResult, rank: int) -> Finding:
    if rank > len(result.structures):
        raise NotFoundError(f"The job found {len(result.structures)} structures, so none has rank {rank}.")
    return result.structures[rank - 1]

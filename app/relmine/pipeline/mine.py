"""Mine: split the bags, fix a list of structures on one side, and only then test it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from io import BytesIO

import numpy as np

from relmine.bags.bagset import BagSet
from relmine.bags.binary import write_binary
from relmine.bags.fingerprint import fingerprint
from relmine.bags.labels import class_counts
from relmine.bags.parts import part_to_json
from relmine.contract.base import Notice
from relmine.contract.mine import Confirmation, Finding, MineRequest, MineResult
from relmine.contract.search import SearchSummary
from relmine.errors import CancelledError
from relmine.interrupt import nothing_to_keep
from relmine.judge.candidates import Scorer
from relmine.judge.distinct import POOL_FACTOR, distinct_structures, without_near_copies
from relmine.judge.given import read_structures
from relmine.judge.holdout import measure, plan_confirmation
from relmine.judge.leaks import record_leaks, too_good
from relmine.judge.matches import COVERED_BAGS, covered_only, examples
from relmine.judge.permutation import permutation_test
from relmine.judge.statistics import ALPHA, favours_positive, table_of
from relmine.pipeline.context import Context
from relmine.pipeline.source import labelled_bags, load_source
from relmine.progress import Progress
from relmine.report.sentences import describe
from relmine.search.engine import Found, load_kernels, search
from relmine.search.matching import Matcher
from relmine.search.space import resolve_space


@dataclass
class _List:
    found: Sequence[Found]
    summary: SearchSummary
    notices: list[Notice] = field(default_factory=list)
    log_densities: Sequence[float] | None = None
    exact_above: float | None = None


def run(request: MineRequest, context: Context) -> MineResult:
    loaded = load_source(request, context)
    bags, notices = labelled_bags(request, loaded.bags)
    plan = plan_confirmation(request, bags)
    held = plan.held_out
    searched = bags.take(np.flatnonzero(~held)) if held.any() else bags
    with nothing_to_keep():
        load_kernels()
    context.progress.check()
    listed = _make_list(request, searched, context.progress)
    findings = _findings(listed, searched)
    if not request.plain:
        notices = record_leaks(searched) + too_good(findings) + notices
    notices += plan.notices + listed.notices + _cut_short(listed.summary)

    context.progress.report("confirming")
    confirmation = Confirmation(
        test=plan.test, searched=class_counts(searched.labels), held_out_from=plan.held_out_from
    )
    covered = np.zeros((len(findings), len(bags)), bool)
    if held.any():
        confirmation.held_out = class_counts(bags.labels[held])
    if findings:
        covered[:, ~held] = [found.covered for found in listed.found]
        if held.any():
            held_out = bags.take(np.flatnonzero(held))
            covered[:, held] = Matcher(held_out).covers([found.structure for found in listed.found])
            tables = [table_of(mask, held_out.labels) for mask in covered[:, held]]
            positive = [finding.favours == "positive" for finding in findings]
            for finding, figures in zip(findings, measure(tables, positive), strict=True):
                finding.holdout = figures
                finding.p_adjusted = figures.p_adjusted if plan.test == "holdout" else None
        if plan.test == "permutation":
            notices += _permute(findings, confirmation, listed.summary, searched, request, context)
    for finding, mask in zip(findings, covered, strict=True):
        finding.significant = None if finding.p_adjusted is None else finding.p_adjusted <= ALPHA
        finding.examples = examples(bags, mask, finding.favours == "positive")
    notices += _nothing_found(findings, confirmation)

    if loaded.extraction is not None:
        from relmine.tasks.query import structure_cypher

        notices += loaded.extraction.notices
        for finding, found in zip(findings, listed.found, strict=True):
            finding.cypher, finding.cypher_params = structure_cypher(loaded.extraction, found.structure)
    write_binary(covered_only(bags, np.logical_or.reduce(covered)), file := BytesIO())
    context.artifacts[COVERED_BAGS] = file.getvalue()
    return MineResult(
        bags=class_counts(bags.labels),
        search=listed.summary,
        exact_above=listed.exact_above,
        confirmation=confirmation,
        structures=findings,
        warnings=notices,
        request=request,
        seed=request.seed,
        version=version("relmine"),
        fingerprint=fingerprint(bags),
        bag_schema=bags.schema,
    )


def _make_list(request: MineRequest, bags: BagSet, progress: Progress) -> _List:
    started = time.perf_counter()
    if request.structures:
        listed = _given_list(request, bags, progress)
    elif request.score == "dd":
        listed = _density_list(request, bags, progress)
    elif request.plain:
        outcome = search(bags, request, pool=request.top, progress=progress)
        return _List(outcome.found, outcome.summary)
    else:
        listed = _distinct_list(request, bags, progress)
    listed.summary = listed.summary.model_copy(update={"seconds": time.perf_counter() - started})
    return listed


def _given_list(request: MineRequest, bags: BagSet, progress: Progress) -> _List:
    structures, notices = read_structures(request.structures or [], bags)
    scorer = Scorer(bags, progress, request.threads)
    found = list(map(scorer.found, scorer.score(structures)))
    summary = SearchSummary(
        complete=True, evaluated=len(found), seconds=0, space=resolve_space(bags, request)
    )
    return _List(found, summary, notices)


def _density_list(request: MineRequest, bags: BagSet, progress: Progress) -> _List:
    from relmine.degree.density import search_density

    pool = request.top if request.plain else POOL_FACTOR * request.top
    outcome = search_density(bags, request, pool=pool, progress=progress)
    found = outcome.found
    if not request.plain:
        found = [found[place] for place in without_near_copies(found, request.top)]
    return _List(found, outcome.summary, log_densities=[one.log_density for one in found])


def _distinct_list(request: MineRequest, bags: BagSet, progress: Progress) -> _List:
    distinct = distinct_structures(bags, request, progress)
    message = "The choice of distinct structures was cut short, so the list may lack some."
    notices = [] if distinct.finished else [Notice(code="list_cut_short", message=message)]
    return _List(distinct.found, distinct.summary, notices, exact_above=distinct.exact_above)


def _findings(listed: _List, bags: BagSet) -> list[Finding]:
    findings = []
    for place, found in enumerate(listed.found):
        table = table_of(found.covered, bags.labels)
        findings.append(
            Finding(
                rank=place + 1,
                description=describe(found.structure, bags.schema),
                chi2=found.chi2,
                log_density=listed.log_densities[place] if listed.log_densities else None,
                favours="positive" if favours_positive(table) else "negative",
                table=table,
                parts=list(map(part_to_json, found.structure)),
            )
        )
    return findings


def _permute(
    findings: list[Finding],
    confirmation: Confirmation,
    summary: SearchSummary,
    bags: BagSet,
    request: MineRequest,
    context: Context,
) -> list[Notice]:
    def untested(cause: str) -> list[Notice]:
        confirmation.test = "none"
        return [Notice(code="not_tested", message=f"These structures were not tested, since {cause}.")]

    if not summary.complete:
        return untested("the permutation test needs a search that finishes. Narrow it, or set `holdout`")
    scores = [finding.chi2 for finding in findings]
    try:
        p_values, shuffles, in_time = permutation_test(
            bags, scores, request, context.settings, context.progress
        )
    except CancelledError:
        return untested("the permutation test was cancelled")
    if not in_time and 1 / (shuffles + 1) > ALPHA:
        return untested(
            f"the time limit allowed only {shuffles} shuffles. Raise `time_limit`, or set `holdout`"
        )
    confirmation.permutations = shuffles
    for finding, p_value in zip(findings, p_values, strict=True):
        finding.p_adjusted = p_value
    message = (
        f"The time limit allowed only {shuffles} of {request.permutations} shuffles, so no p-value can be "
        f"under {1 / (shuffles + 1):.2g}. Raise `time_limit`, or narrow the search."
    )
    return [] if in_time else [Notice(code="few_permutations", message=message)]


def _cut_short(summary: SearchSummary) -> list[Notice]:
    if summary.reason is None:
        return []
    cause = "was cancelled" if summary.reason == "cancelled" else f"reached its `{summary.reason}`"
    bound = (
        ""
        if summary.missed_bound is None
        else f" None that it missed scores over {summary.missed_bound:,.1f}."
    )
    message = f"The search {cause}, so these are the best structures so far.{bound}"
    return [Notice(code="search_cut_short", message=message)]


def _nothing_found(findings: Sequence[Finding], confirmation: Confirmation) -> list[Notice]:
    if not findings:
        return [Notice(code="nothing_found", message="No structure was found that tells the classes apart.")]
    if confirmation.test == "none" or any(finding.significant for finding in findings):
        return []
    cause = (
        "none of these structures held up on the held-out bags"
        if confirmation.test == "holdout"
        else "the search finds structures as good as these on shuffled labels"
    )
    return [
        Notice(code="nothing_significant", message=f"Nothing is significant: {cause}. They may be chance.")
    ]

"""From an error to the problem that a reply or a failed job shows."""

import errno
from http import HTTPStatus

from relmine.contract.service import FieldProblem, Problem
from relmine.errors import InputError, LimitError, NotFoundError, RelmineError, UnavailableError
from relmine.store.blobs import ConflictError
from relmine.store.database import StorageFullError

# The first that fits is taken.
_KNOWN: tuple[tuple[type[Exception], int, str], ...] = (
    (NotFoundError, 404, "not_found"),
    (ConflictError, 409, "conflict"),
    (LimitError, 413, "too_large"),
    (InputError, 422, "invalid"),
    (StorageFullError, 507, "disk_full"),
    (UnavailableError, 503, "unavailable"),
    (RelmineError, 424, "refused"),
)


class ProblemError(RelmineError):
    """An error whose status and code are already settled."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.detail)
        self.problem = problem


def problem(status: int, code: str, detail: str, errors: list[FieldProblem] | None = None) -> Problem:
    # A file's name may hold bytes that are not text, and JSON cannot carry those.
    detail = detail.encode(errors="replace").decode()
    title = HTTPStatus(status).phrase
    return Problem(title=title, status=status, code=code, detail=detail, errors=errors or [])


def refusal(status: int, code: str, detail: str) -> ProblemError:
    return ProblemError(problem(status, code, detail))


def problem_of(error: BaseException) -> Problem:
    if isinstance(error, ProblemError):
        return error.problem
    for kind, status, code in _KNOWN:
        if isinstance(error, kind):
            return problem(status, code, str(error))
    if isinstance(error, MemoryError):
        return problem(507, "out_of_memory", "The machine has too little memory for this work.")
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return problem(507, "disk_full", "The server's disk is full.")
    return problem(500, "internal", f"A fault in relmine ({type(error).__name__}). The log has the details.")

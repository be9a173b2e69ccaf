"""The values of a task's parameters, from a request's JSON or a command line's text."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from relmine.contract.source import Scalar
from relmine.errors import InputError
from relmine.tasks.spec import ParameterType
from relmine.tasks.task import Task

_RELATIVE = re.compile(r"\s*today\s*(?:([+-])\s*(\d{1,6}))?\s*", re.IGNORECASE)

_TYPES: dict[ParameterType, tuple[TypeAdapter[Any], str]] = {
    "text": (TypeAdapter(Annotated[str, Field(coerce_numbers_to_str=True, max_length=10_000)]), "text"),
    "integer": (TypeAdapter(Annotated[int, Field(ge=-(2**63), lt=2**63)]), "a whole number"),
    "number": (TypeAdapter(Annotated[float, Field(allow_inf_nan=False)]), "a number"),
    "boolean": (TypeAdapter(bool), "true or false"),
    "year": (TypeAdapter(Annotated[int, Field(ge=1, le=9999)]), "a year, such as 1990 or today-30"),
    "date": (TypeAdapter(str), "a date, such as 2020-12-31 or today-90"),
}


def resolve_params(task: Task, given: Mapping[str, Scalar], today: date | None = None) -> dict[str, Scalar]:
    """A value of the declared type for every parameter. Dates are ISO text."""
    declared = task.spec.params
    if unknown := sorted(given.keys() - declared.keys()):
        known = f"Its parameters are {', '.join(declared)}." if declared else "It has none."
        raise InputError(f"The task {task.name} has no parameter {unknown[0]!r}. {known}")
    today = today or datetime.now(UTC).date()
    values = {}
    for name, parameter in declared.items():
        value = given.get(name, parameter.default)
        try:
            values[name] = _resolve(value, parameter.type, today)
        except ValueError, OverflowError:
            expected = _TYPES[parameter.type][1]
            raise InputError(f"The parameter `{name}` must be {expected}, not {value!r:.100}.") from None
    return values


def _resolve(value: Scalar, kind: ParameterType, today: date) -> Scalar:
    if isinstance(value, bool) and kind != "boolean":
        raise ValueError
    if kind in ("year", "date") and (relative := _RELATIVE.fullmatch(str(value))):
        offset = int("".join(relative.groups("0")))
        value = today.year + offset if kind == "year" else str(today + timedelta(offset))
    value = _TYPES[kind][0].validate_python(value)
    return date.fromisoformat(str(value)).isoformat() if kind == "date" else value

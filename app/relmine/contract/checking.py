"""From a user's values to a model, or to one message that says what is wrong with them."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from pydantic import TypeAdapter, ValidationError

from relmine.errors import InputError


def checked[Checked](model: type[Checked], values: Any, spell: Callable[[str], str] = str) -> Checked:
    """Validate `values`. `spell` writes the path of a field the way that the user knows it."""
    try:
        return TypeAdapter(model).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            known = getattr(model, "model_fields", ()) if len(first["loc"]) == 1 else ()
            close = get_close_matches(str(first["loc"][0]), known, n=1)
            cause = "no such name is known here" + (f"; the nearest is {spell(close[0])}" if close else "")
        path = ".".join(map(str, first["loc"]))
        raise InputError(f"{spell(path)}: {cause}." if path else f"{cause}.") from None

"""TOML that people have typed, with errors that say what to change."""

import re
import tomllib
from typing import Any

from relmine.errors import InputError, LimitError


def parse_toml(text: str, where: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{where} is not valid TOML: {error}.{_advice(text, str(error))}") from None
    except RecursionError:
        raise LimitError(f"{where} is nested too deeply.") from None


def _advice(text: str, error: str) -> str:
    found = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    if re.search("[\u2018\u2019\u201c\u201d]", line):
        return " The line has curly quotes: use straight ones."
    if "\u00a0" in line:
        return " The line has a no-break space: use a plain one."
    return " Put text that has a backslash in single quotes." if "\\" in line else ""

"""A query with its parameters, as one script for cypher-shell."""

import json
from collections.abc import Mapping

from relmine.tasks.fragments import name


def cypher_script(query: str, params: Mapping[str, object]) -> str:
    """The long parameters, which are track records, come last of them."""
    commands = sorted((f":param {name(key)} => {literal(value)};" for key, value in params.items()), key=len)
    return "\n".join([*commands, f"{query};"])


def literal(value: object) -> str:
    """A JSON value in Cypher, which differs only in the keys of maps."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name(key)}: {literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float):
        return repr(value).replace("e+", "e")
    return json.dumps(value, ensure_ascii=False)

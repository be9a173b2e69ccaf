"""A task, and how its three files become one."""

import difflib
import functools
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relmine.contract.checking import checked
from relmine.contract.task import MAX_FILE_CHARACTERS, TaskFiles
from relmine.errors import InputError, LimitError
from relmine.shipped import CYPHER
from relmine.tables.text import open_text
from relmine.tasks.spec import FORMAT_VERSION, Spec
from relmine.toml import parse_toml

TOML, EXAMPLES, BAG = "task.toml", "examples.cypher", "bag.cypher"

# Editors and Neo4j's own tools end a query with a semicolon, which a subquery cannot hold.
_FINAL_SEMICOLON = re.compile(r"(?<!\s)(\s*+);(?=(?:\s++|//[^\n]*+)*+\Z)")


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    spec: Spec
    examples_cypher: str
    bag_cypher: str
    # It came over REST, so it runs under tighter limits.
    remote: bool = False
    built_in: bool = False

    @functools.cached_property
    def digest(self) -> str:
        text = "\0".join([self.spec.model_dump_json(), self.examples_cypher, self.bag_cypher])
        return hashlib.sha256(text.encode()).hexdigest()

    def file(self, name: str) -> str:
        """How messages name one of its files."""
        return f"{self.name}/{name}"


def read_files(folder: Path, name: str | None = None) -> TaskFiles:
    """The texts in a task's folder. Their names may be in any case."""
    try:
        found = {file.name.lower(): file for file in folder.iterdir()}
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from None
    if TOML not in found:
        similar = difflib.get_close_matches(TOML, found, 1)
        hint = f" Rename {found[similar[0]].name} if that is it." if similar else ""
        raise InputError(f"{folder} is not a task: it has no {TOML}.{hint}")
    for file in EXAMPLES, BAG:
        if file not in found and f"{file}.txt" in found:
            raise InputError(f"{found[f'{file}.txt']} should be named {file}.")
    return TaskFiles(
        name=name or str(folder),
        task_toml=_text(found[TOML]),
        examples_cypher=_text(found[EXAMPLES]) if EXAMPLES in found else None,
        bag_cypher=_text(found[BAG]) if BAG in found else None,
    )


def _text(file: Path) -> str:
    with open_text(file) as opened:
        text = opened.read(MAX_FILE_CHARACTERS + 1)
    if len(text) > MAX_FILE_CHARACTERS:
        raise LimitError(f"{file} is longer than {MAX_FILE_CHARACTERS:,} characters.")
    return text


def parse_task(files: TaskFiles, *, remote: bool = False, built_in: bool = False) -> Task:
    return _parse(files.model_dump_json(), remote, built_in)


@functools.lru_cache(32)
def _parse(files_json: str, remote: bool, built_in: bool) -> Task:
    files = TaskFiles.model_validate_json(files_json)
    table, examples, bag = _with_base(files)
    try:
        spec = checked(Spec, table)
    except InputError as error:
        raise InputError(f"{files.name}/{TOML}: {error}") from None
    return Task(
        files.name, spec, _query(files, EXAMPLES, examples), _query(files, BAG, bag), remote, built_in
    )


def _query(files: TaskFiles, file: str, text: str | None) -> str:
    if text is None or not text.strip():
        raise InputError(f"{files.name}/{file} is missing or empty.")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return _FINAL_SEMICOLON.sub(r"\1", text).rstrip()


def _with_base(files: TaskFiles) -> tuple[dict[str, Any], str | None, str | None]:
    """The table and the two queries, with what they leave out taken from the task that they extend."""
    where = f"{files.name}/{TOML}"
    table = parse_toml(files.task_toml.removeprefix("\ufeff"), where)
    if isinstance(version := table.get("format"), int) and version > FORMAT_VERSION:
        raise InputError(f"{where} has format {version}, which needs a newer relmine.")
    if (base := table.get("extends")) is None:
        return table, files.examples_cypher, files.bag_cypher
    bases = sorted(file.parent.name for file in CYPHER.glob(f"*/{TOML}"))
    if base not in bases:
        raise InputError(f"{where}: `extends` must be one of {', '.join(bases)}.")
    base_table, examples, bag = _with_base(read_files(CYPHER / base))
    return _merged(base_table, table), files.examples_cypher or examples, files.bag_cypher or bag


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    merged = base | own
    for key in base.keys() & own.keys():
        if isinstance(base[key], dict) and isinstance(own[key], dict):
            merged[key] = _merged(base[key], own[key])
        elif key == "requires" and isinstance(own[key], list):
            merged[key] = base[key] + own[key]
    return merged

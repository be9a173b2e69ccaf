"""Finds the file of each table of a mapping."""

import hashlib
from pathlib import Path

from relmine.contract.base import Notice
from relmine.errors import InputError, NotFoundError
from relmine.load.mapping import Mapping
from relmine.load.state import GRAPH_VERSION

_SUFFIXES = (".csv", ".tsv", ".txt", ".parquet")


def _stem(name: str) -> str:
    name = name.casefold().removesuffix(".gz")
    return name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name


def find_file(folder: Path, name: str, warnings: list[Notice]) -> Path | None:
    """The file of that name, else the one that differs only in case, compression or format."""
    exact = folder / name.replace("\\", "/")
    if not exact.parent.is_dir():
        return None
    similar = sorted(
        it for it in exact.parent.iterdir() if _stem(it.name) == _stem(exact.name) and it.is_file()
    )
    if exact.is_file():
        for other in similar:
            if other.stat().st_mtime > exact.stat().st_mtime:
                message = f"Read {exact.name}, though {other.name} beside it is newer."
                warnings.append(Notice(code="newer_file", message=message))
        return exact
    if len(similar) > 1:
        raise InputError(f"{exact} could be {similar[0].name} or {similar[1].name}. Keep one of them.")
    return similar[0] if similar else None


def find_files(
    mapping: Mapping, folder: Path, known: dict[str, Path], warnings: list[Notice]
) -> dict[str, Path]:
    """By table, without the optional ones that are absent. `known` are those that were downloaded."""
    found = {
        table: known.get(table) or find_file(folder, spec.file, warnings)
        for table, spec in mapping.tables.items()
    }
    if missing := [
        spec.file for table, spec in mapping.tables.items() if not (found[table] or spec.optional)
    ]:
        raise NotFoundError(f"{folder} lacks {', '.join(missing)}, which the mapping {mapping.name!r} needs.")
    return {table: path for table, path in found.items() if path}


def fingerprint(mapping: Mapping, files: dict[str, Path]) -> str:
    """By content: a file's time and size can stay the same when it changes."""
    digest = hashlib.sha256(f"{GRAPH_VERSION} {mapping.model_dump_json()}".encode())
    for table, path in files.items():
        try:
            with path.open("rb") as file:
                digest.update(table.encode() + hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    return digest.hexdigest()

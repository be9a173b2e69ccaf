"""Bag sets, models and tasks by name, where every worker can reach them."""

import hashlib
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import orjson
import sqlalchemy as sa

from relmine.errors import InputError, LimitError, NotFoundError
from relmine.settings import Settings
from relmine.store.database import Row, Select, open_database
from relmine.store.tables import blobs

Kind = Literal["bagset", "model", "task"]

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"
NAME_RULE = "up to 100 letters, digits, dots, hyphens and underscores, starting with a letter or digit"
# SQLite refuses a value of a billion bytes, and PostgreSQL one of a gibibyte.
MAX_BYTES = 900 * 2**20

_NOUNS = {"bagset": "bag set", "model": "model", "task": "task"}
_ENTRY = sa.select(blobs.c.name, blobs.c.created_at, blobs.c.size, blobs.c.sha256, blobs.c.info)


class ConflictError(InputError):
    """The request clashes with what is stored, such as a name that is taken."""


@dataclass(frozen=True)
class Entry:
    """What is known of a blob without reading it. `sha256` changes with its data, so it can key a cache."""

    name: str
    created_at: float
    size: int
    sha256: str
    info: dict[str, Any]


def check_name(name: str) -> None:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{name!r} cannot be a name: use {NAME_RULE}.")


class Store:
    def __init__(self, settings: Settings) -> None:
        self._database = open_database(settings)

    def put(self, kind: Kind, name: str, data: bytes, info: dict[str, Any], *, replace: bool = True) -> Entry:
        check_name(name)
        if len(data) > MAX_BYTES:
            raise LimitError(f"A stored {_NOUNS[kind]} can take at most {MAX_BYTES // 2**20} MB.")
        entry = Entry(name, time.time(), len(data), hashlib.sha256(data).hexdigest(), info)
        row = {**vars(entry), "kind": kind, "data": data, "info": orjson.dumps(info).decode()}
        try:
            with self._database.write() as connection:
                connection.execute(
                    self._database.upsert(blobs, **row) if replace else blobs.insert().values(row)
                )
        except sa.exc.IntegrityError as error:
            raise ConflictError(f"A {_NOUNS[kind]} named {name!r} exists already.") from error
        return entry

    def get(self, kind: Kind, name: str) -> bytes:
        return bytes(self._one(sa.select(blobs.c.data), kind, name).data)

    def entry(self, kind: Kind, name: str) -> Entry:
        return _entry(self._one(_ENTRY, kind, name))

    def has(self, kind: Kind, name: str) -> bool:
        with suppress(NotFoundError):
            return bool(self.entry(kind, name))
        return False

    def list(self, kind: Kind, *, after: str = "", limit: int | None = None) -> Sequence[Entry]:
        """The entries in order of name."""
        query = _ENTRY.where(blobs.c.kind == kind, blobs.c.name > after).order_by(blobs.c.name).limit(limit)
        with self._database.read() as connection:
            return [_entry(row) for row in connection.execute(query)]

    def delete(self, kind: Kind, name: str) -> None:
        with self._database.write() as connection:
            if not connection.execute(blobs.delete().where(_named(kind, name))).rowcount:
                raise _not_found(kind, name)

    def _one(self, query: Select, kind: Kind, name: str) -> Row:
        with self._database.read() as connection:
            row = connection.execute(query.where(_named(kind, name))).first()
        if row is None:
            raise _not_found(kind, name)
        return row


def _named(kind: Kind, name: str) -> sa.ColumnElement[bool]:
    # PostgreSQL refuses some characters outright, and no valid name holds them.
    if not re.fullmatch(NAME_PATTERN, name):
        raise _not_found(kind, name)
    return (blobs.c.kind == kind) & (blobs.c.name == name)


def _entry(row: Row) -> Entry:
    return Entry(row.name, row.created_at, row.size, row.sha256, orjson.loads(row.info))


def _not_found(kind: Kind, name: str) -> NotFoundError:
    return NotFoundError(f"There is no {_NOUNS[kind]} named {name!r}.")

"""Where a command's results go."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from relmine.errors import InputError

if TYPE_CHECKING:
    from relmine.contract.base import Model, Notice


def print_json(result: Model) -> None:
    sys.stdout.buffer.write(result.model_dump_json(indent=2).encode() + b"\n")
    sys.stdout.flush()


def print_warnings(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        print(f"Warning: {printable(warning.message)}", file=sys.stderr)


def printable(text: str) -> str:
    """Names in users' data must not steer the terminal."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def check_writable(*paths: Path | None) -> None:
    """Refuse a bad destination before the work, so that the work is not lost."""
    for path in filter(None, paths):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: the folder {path.parent} does not exist.")
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise InputError(f"{path} cannot be written: permission denied.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())

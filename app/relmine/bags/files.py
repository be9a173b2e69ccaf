"""Which reader a file or folder of bags needs."""

import gzip
import zlib
from pathlib import Path
from typing import IO, cast

from relmine.bags.bagset import BagSet
from relmine.bags.binary import read_binary
from relmine.bags.jsonl import read_jsonl
from relmine.bags.labels import with_positive
from relmine.bags.limits import MAX_FILE_BYTES
from relmine.bags.tu import read_tu
from relmine.errors import InputError, LimitError, NotFoundError
from relmine.progress import Progress


def read_bags(path: Path | str, positive: str | None = None, progress: Progress | None = None) -> BagSet:
    """Read JSON Lines, a TU folder, GraphML or a flat table. `positive` names the positive label."""
    path = Path(path)
    try:
        return _read_folder(path, positive) if path.is_dir() else _read_file(path, positive, progress)
    except FileNotFoundError as error:
        raise NotFoundError(f"{error.filename} does not exist.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is truncated, or is not a gzip file ({error}).") from None
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def _read_file(path: Path, positive: str | None, progress: Progress | None) -> BagSet:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LimitError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB.")
    if _is_tu(path):
        return read_tu(path, positive)
    if path.suffix.casefold() == ".npz":
        bags = read_binary(path)
        return bags if positive is None else with_positive(bags, positive)
    if _suffix(path) in (".jsonl", ".ndjson", ".json"):
        with open_bytes(path) as file:
            return read_jsonl(file, str(path), positive, progress)
    raise InputError(f"{path}: the name must end in .jsonl, .graphml, .csv, .tsv or .parquet.")


def _read_folder(folder: Path, positive: str | None) -> BagSet:
    files = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    edge_files = list(filter(_is_tu, files))
    if len(edge_files) > 1:
        raise InputError(f"{folder} holds several TU sets. Name one by its file, such as {edge_files[0]}.")
    if edge_files:
        return read_tu(edge_files[0], positive)
    raise InputError(f"{folder} holds neither a TU set (NAME_A.txt and its companions) nor GraphML files.")


def _is_tu(path: Path) -> bool:
    return path.name.casefold().endswith("_a.txt")


def _suffix(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix


def open_bytes(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.casefold() == ".gz" else path.open("rb")

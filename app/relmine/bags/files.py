"""Which reader a file or folder of bags needs, and which writer."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, cast

from relmine.bags.bagset import BagSet
from relmine.bags.binary import read_binary, write_binary
from relmine.bags.graphml import read_graphml
from relmine.bags.jsonl import read_jsonl, write_bags
from relmine.bags.labels import with_positive
from relmine.bags.limits import MAX_FILE_BYTES, MAX_ZIP_MEMBERS
from relmine.bags.tu import read_tu
from relmine.errors import InputError, LimitError, NotFoundError
from relmine.progress import Progress

_JSON = (".jsonl", ".ndjson", ".json")
_GRAPHML = (".graphml", ".xml")
_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".parquet")


def read_bags(
    path: Path | str,
    positive: str | None = None,
    progress: Progress | None = None,
    most_unzipped_bytes: int = MAX_FILE_BYTES,
) -> BagSet:
    """Read JSON Lines, a TU folder, GraphML or a flat table. `positive` names the positive label."""
    path, progress = Path(path), progress or Progress()
    try:
        if path.suffix.casefold() == ".zip" and not path.is_dir():
            return _read_zip(path, positive, progress, most_unzipped_bytes)
        return _read(path, positive, progress)
    except FileNotFoundError as error:
        raise NotFoundError(f"{error.filename} does not exist.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is truncated, or is not a {path.suffix} file ({error}).") from None
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def _read(path: Path, positive: str | None, progress: Progress) -> BagSet:
    if path.is_dir():
        return _read_folder(path, positive, progress)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise LimitError(f"{path} is larger than {MAX_FILE_BYTES >> 30} GB.")
    if _is_tu(path):
        return read_tu(path, positive)
    if path.suffix.casefold() == ".npz":
        bags = read_binary(path)
        return bags if positive is None else with_positive(bags, positive)
    if _suffix(path) in _JSON:
        with _open(path) as file:
            return read_jsonl(file, str(path), positive, progress)
    if _suffix(path) in _GRAPHML:
        return read_graphml(_each_open([path], progress), positive)
    if _suffix(path) in _TABLES:
        from relmine.bags.flat import read_flat

        return read_flat(path, positive, progress)
    raise InputError(f"{path}: the name must end in .jsonl, .graphml, .csv, .tsv, .parquet, .npz or .zip.")


def _read_folder(folder: Path, positive: str | None, progress: Progress) -> BagSet:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    edge_files = list(filter(_is_tu, entries))
    if len(edge_files) > 1:
        raise InputError(f"{folder} holds several TU sets. Name one by its file, such as {edge_files[0]}.")
    if edge_files:
        return read_tu(edge_files[0], positive)
    if graphml := [path for path in entries if _suffix(path) == ".graphml"]:
        return read_graphml(_each_open(graphml, progress), positive)
    # An archive unpacks into a folder of its own, and PyTorch Geometric keeps a TU set in raw/.
    inner = entries if len(entries) == 1 else [path for path in entries if path.name == "raw"]
    if inner and not inner[0].is_symlink():
        return _read(inner[0], positive, progress)
    raise InputError(f"{folder} holds neither a TU set (NAME_A.txt and its companions) nor GraphML files.")


def _read_zip(path: Path, positive: str | None, progress: Progress, most_bytes: int) -> BagSet:
    with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        members = archive.infolist()
        if len(members) > MAX_ZIP_MEMBERS or sum(member.file_size for member in members) > most_bytes:
            raise LimitError(f"{path} unpacks to over {most_bytes >> 20:,} MB or {MAX_ZIP_MEMBERS:,} files.")
        for member in members:
            if member.filename.casefold().endswith((".gz", ".npz")) or member.filename.count("/") > 8:
                raise LimitError(f"{path}: {member.filename!r} is packed again, or lies over 8 folders deep.")
        try:
            archive.extractall(folder)
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise InputError(f"{path} cannot be unpacked: {error}.") from None
        try:
            return read_bags(folder, positive, progress)
        except InputError as error:
            raise type(error)(str(error).replace(folder, str(path))) from None


def writer_for(path: Path) -> Callable[[BagSet, IO[bytes]], None]:
    """The writer whose file `read_bags` would read under this name."""
    if path.suffix.casefold() == ".npz":
        return write_binary
    if _suffix(path) not in ("", *_JSON):
        raise InputError(f"{path}: the name must end in .jsonl, .jsonl.gz or .npz.")
    return _write_gzip if path.suffix.casefold() == ".gz" else write_bags


def _write_gzip(bags: BagSet, file: IO[bytes]) -> None:
    with gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
        write_bags(bags, cast(IO[bytes], packed))


def _is_tu(path: Path) -> bool:
    return path.name.casefold().endswith("_a.txt")


def _suffix(path: Path) -> str:
    return Path(path.name.casefold().removesuffix(".gz")).suffix


def _open(path: Path) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(path)) if path.suffix.casefold() == ".gz" else path.open("rb")


def _each_open(paths: Iterable[Path], progress: Progress) -> Iterator[tuple[Path, IO[bytes]]]:
    for path in paths:
        progress.check()
        with _open(path) as file:
            yield path, file

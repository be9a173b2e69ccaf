"""From an upload to a stored bag set."""

import gzip
import zipfile
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

from relmine.bags.bagset import BagSet
from relmine.bags.binary import write_binary
from relmine.bags.files import read_bags
from relmine.bags.fingerprint import fingerprint
from relmine.bags.jsonl import parse_bags
from relmine.bags.labels import class_counts
from relmine.errors import InputError, LimitError
from relmine.pipeline.context import Context
from relmine.settings import Settings
from relmine.store.blobs import Entry, Store

MOST_FILES_IN_A_ZIP = 100_000

# For a file without a name's ending. Whatever else starts with no bracket is taken for a table.
_ENDINGS = {b"PK\x03\x04": ".zip", b"PAR1": ".parquet", b"<": ".graphml", b"{": ".jsonl", b"[": ".jsonl"}


def add_bags(context: Context, name: str, bags: list[Any], positive: str | None, replace: bool) -> Entry:
    return _store(context, name, parse_bags(bags, positive), replace)


def add_bag_file(context: Context, name: str, path: Path, positive: str | None, replace: bool) -> Entry:
    try:
        bags = read_bags(_with_ending(unpacked(path, context.settings)), positive)
    except InputError as error:
        # The user knows the file by its name, and has no business with the server's folders.
        raise type(error)(str(error).replace(f"{path.parent}/", "")) from None
    return _store(context, name, bags, replace)


def unpacked(path: Path, settings: Settings) -> Path:
    """The file without its gzip. It is refused if it, or the zip that it is, unpacks past the limit."""
    most = settings.max_unpacked_mb * 2**20
    too_large = LimitError(
        f"{path.name} unpacks to more than {settings.max_unpacked_mb:g} MB (RELMINE_MAX_UNPACKED_MB)."
    )
    try:
        if _start(path).startswith(b"\x1f\x8b"):
            packed = path.rename(path.with_name(".packed"))
            path = path.with_suffix("") if path.suffix.lower() == ".gz" else path
            with gzip.open(packed) as source, path.open("wb") as target:
                while chunk := source.read(2**20):
                    if target.tell() + len(chunk) > most:
                        raise too_large
                    target.write(chunk)
        if _start(path).startswith(b"\x1f\x8b"):
            raise InputError(f"{path.name} is gzipped twice.")
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                # Python reads no more of a member than the size that the archive states.
                sizes = [member.file_size for member in archive.infolist()]
            if sum(sizes) > most:
                raise too_large
            if len(sizes) > MOST_FILES_IN_A_ZIP:
                raise LimitError(f"{path.name} holds more than {MOST_FILES_IN_A_ZIP:,} files.")
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError) as error:
        raise InputError(f"{path.name} is truncated or damaged ({error}).") from None
    return path


def _with_ending(path: Path) -> Path:
    if path.suffix:
        return path
    # Past the byte order marks of UTF-8 and UTF-16.
    start = _start(path).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    if not start:
        raise InputError("The upload is empty.")
    ending = next((ending for mark, ending in _ENDINGS.items() if start.startswith(mark)), ".csv")
    return path.rename(path.with_name(path.name + ending))


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _store(context: Context, name: str, bags: BagSet, replace: bool) -> Entry:
    counts = class_counts(bags.labels)
    info = {
        "bags": len(bags),
        "positive": counts.positive,
        "negative": counts.negative,
        "unlabelled": len(bags) - counts.positive - counts.negative,
        "classes": bags.schema.classes,
        "nodes": len(bags.node_types),
        "edges": len(bags.edge_types),
        "fingerprint": fingerprint(bags),
    }
    write_binary(bags, data := BytesIO())
    return Store(context.settings).put("bagset", name, data.getvalue(), info, replace=replace)

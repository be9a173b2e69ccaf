"""Delimited text as rows of cells, each with the number of its line."""

import codecs
import csv
import gzip
import io
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, cast

from relmine.errors import InputError, LimitError

SEPARATORS = "\t;,|"
MAX_LINE_CHARACTERS = 1_000_000
# A title or notes may stand above the header, but no more lines than this.
HEAD_LINES = 100

Row = tuple[int, list[str]]

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save the sheet as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV UTF-8",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def _first_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def is_gzip(path: Path) -> bool:
    return _first_bytes(path).startswith(_GZIP)


def is_parquet(path: Path) -> bool:
    return _first_bytes(path) == b"PAR1"


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if is_gzip(path) else path.open("rb") as file:
            yield cast(IO[bytes], file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is cut short or damaged ({error}). Fetch or copy it again.") from None


def encoding_of(path: Path, declared: str = "utf-8") -> str:
    """A byte-order mark outranks what was declared."""
    with open_bytes(path) as file:
        start = file.read(4)
    if start in _NOT_TEXT:
        raise InputError(f"{path} is {_NOT_TEXT[start]}.")
    return next((name for mark, name in _MARKS.items() if start.startswith(mark)), declared)


@contextmanager
def open_text(path: Path, encoding: str = "utf-8") -> Iterator[IO[str]]:
    """The text of a file, gzipped or not, with every kind of line end turned into a newline."""
    encoding = encoding_of(path, encoding)
    try:
        with open_bytes(path) as file:
            yield io.TextIOWrapper(file, encoding)
    except UnicodeError:
        with open_bytes(path) as file:
            lines = enumerate(io.TextIOWrapper(file, encoding, errors="replace"), 1)
            line = next((number for number, text in lines if "\ufffd" in text), 1)
        raise InputError(
            f"{path}, line {line}: the text is not in the encoding {encoding.removesuffix('-sig').upper()}. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8"), or in a mapping name its encoding, such as '
            '`encoding = "cp1252"`.'
        ) from None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise LimitError(f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters.")
            if "\0" in line:
                raise InputError(
                    f"{path}, line {number}: a zero byte. The file is not text, or is UTF-16 without a "
                    "byte-order mark. Save it as UTF-8."
                )
            # Ctrl-Z ends files from DOS tools, and files that were joined keep their marks.
            yield line.lstrip("\ufeff\x1a")


def split_line(line: str, separator: str) -> list[str]:
    """One line alone, forgiving its quotes: for looking at the head of a file."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []


def split_rows(
    path: Path,
    lines: Iterable[str],
    separator: str,
    *,
    quote: str = '"',
    escape: str = "",
    first_line: int = 1,
) -> Iterator[Row]:
    """Every row, empty ones too. `path` is for messages."""
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=quote or None,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        escapechar=escape or None,
        skipinitialspace=True,
        strict=True,
    )
    line = first_line
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = first_line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell does not end properly ({error}). Double each quote inside a "
            "cell, or in a mapping set `escape = '\\'`, or `quote = \"\"` if quotes are plain text."
        ) from None


def read_rows(path: Path) -> Iterator[Row]:
    """The rows that are not empty, titles and header included, of a table whose columns are not known."""
    head = list(islice(read_lines(path), HEAD_LINES))

    def lines_that_agree(separator: str) -> int:
        widths = Counter(len(split_line(line, separator)) for line in head)
        return max((count for width, count in widths.items() if width > 1), default=0)

    # Decimal commas split every line too, but never the header, and a tie goes to the rarer character.
    separator = max(SEPARATORS, key=lines_that_agree)
    for line, cells in split_rows(path, read_lines(path), separator):
        if any(cells) and not (line == 1 and cells[0].lower().startswith("sep=")):
            yield line, cells

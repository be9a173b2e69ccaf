"""A feature table as Parquet or CSV."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import duckdb
import numpy as np

from relmine.bags.bagset import BagSet, Floats
from relmine.report.exports import safe_cell

_GROUP_ROWS = 4096


def write_table(
    pieces: Iterable[tuple[BagSet, Floats]],
    names: list[str],
    file: IO[bytes],
    *,
    whole_ids: bool,
    as_csv: bool,
) -> None:
    """The columns are `id`, `label` and the features. What is unknown or undefined is null.

    Each piece goes to disk as it comes, so the table is never in memory whole.
    """
    text = safe_cell if as_csv else str
    headings = (str(text(name)).replace("\0", " ").replace('"', '""') for name in names)
    columns = ["id", "nullif(label, -1) AS label", *(f'f{n} AS "{name}"' for n, name in enumerate(headings))]
    with (
        TemporaryDirectory() as folder,
        duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as database,
    ):
        paths: list[str] = []
        for bags, table in pieces:
            texts = [text(str(name)) for name in bags.ids]
            data = {"id": np.array(bags.ids, np.int64) if whole_ids else np.array(texts, object)}
            data |= {f"f{number}": np.ascontiguousarray(column) for number, column in enumerate(table.T)}
            database.register("piece", data | {"label": bags.labels})
            paths.append(str(Path(folder, str(len(paths)))))
            database.table("piece").write_parquet(paths[-1], row_group_size=_GROUP_ROWS)
        rows, path = database.read_parquet(paths).select(", ".join(columns)), Path(folder, "table")
        if as_csv:
            rows.write_csv(str(path))
        else:
            rows.write_parquet(str(path), row_group_size=_GROUP_ROWS)
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)

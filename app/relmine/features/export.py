"""A feature table as Parquet or CSV."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import duckdb
import numpy as np

from relmine.bags.bagset import BagSet, Floats
from relmine.report.exports import safe_cell


def write_table(bags: BagSet, names: list[str], table: Floats, file: IO[bytes], *, as_csv: bool) -> None:
    """The columns are `id`, `label` and the features. What is unknown or undefined is null."""
    text = safe_cell if as_csv else str
    whole_ids = all(isinstance(name, int) for name in bags.ids)
    ids = (
        np.array(bags.ids, np.int64)
        if whole_ids
        else np.array([text(str(name)) for name in bags.ids], object)
    )
    data = {"id": ids, "label": bags.labels}
    data |= {f"f{number}": np.ascontiguousarray(column) for number, column in enumerate(table.T)}
    headings = (str(text(name)).replace("\0", " ").replace('"', '""') for name in names)
    columns = ["id", "nullif(label, -1) AS label", *(f'f{n} AS "{name}"' for n, name in enumerate(headings))]
    with (
        TemporaryDirectory() as folder,
        duckdb.connect(config={"autoinstall_known_extensions": False}) as database,
    ):
        database.register("features", data)
        rows, path = database.sql(f"SELECT {', '.join(columns)} FROM features"), Path(folder, "table")
        if as_csv:
            rows.write_csv(str(path))
        else:
            rows.write_parquet(str(path), row_group_size=10_000)
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)

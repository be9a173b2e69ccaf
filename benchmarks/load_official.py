"""A first load of generated dumps as large as IMDb's own.

Memory is that of relmine and Neo4j's importer together.
"""

import gzip
import multiprocessing
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.common import Target, peak_memory, print_targets, timed
from benchmarks.load import load_command
from relmine.demo.world import generate

OFFICIAL_FILMS = 720_000
# Each dump's rows in all, and a row of the television that makes up the rest. `@` is a part of its id.
OFFICIAL_ROWS = {
    "title.basics.tsv.gz": (
        11_800_000,
        "tt@{0:05}\ttvEpisode\tEpisode {0}\tEpisode {0}\t0\t2010\t\\N\t30\tDrama",
    ),
    "title.principals.tsv.gz": (94_000_000, 'tt@{1:05}\t{2}\tnm@{0:05}\tactor\t\\N\t["Character {0}"]'),
    "title.crew.tsv.gz": (11_800_000, "tt@{0:05}\tnm@{0:05}\tnm@{0:05},nm@{1:05}"),
    "title.ratings.tsv.gz": (1_600_000, "tt@{0:05}\t7.{2}\t{0}"),
    "name.basics.tsv.gz": (14_500_000, "nm@{0:05}\tGenerated Person @{0}\t\\N\t\\N\tactor\ttt@{1:05}"),
}
_BLOCK_ROWS = 100_000


def write_world(folder: Path) -> None:
    generate(folder, films=OFFICIAL_FILMS, first_year=1920, last_year=2025)
    for name, (total, row) in OFFICIAL_ROWS.items():
        with gzip.open(folder / name) as file:
            missing = total + 1 - sum(1 for _ in file)
        rows = [(row.format(i, i // 8, i % 8 + 1) + "\n").encode() for i in range(_BLOCK_ROWS)]
        with gzip.open(folder / name, "ab", compresslevel=1) as file:
            for number, start in enumerate(range(0, missing, _BLOCK_ROWS)):
                file.write(b"".join(rows[: missing - start]).replace(b"@", b"%03d" % number))


def world(folder: Path) -> Path:
    """Written by another process, whose memory is then not counted."""
    if not folder.exists():
        draft = folder.with_suffix(".part")
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_world, (draft,))
        draft.rename(folder)
    return folder


def main(keep: Annotated[Path | None, typer.Option(help="Keeps the dumps for the next run.")] = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = world((keep or Path(scratch)) / "official")
        with peak_memory() as peak:
            result, seconds = timed(lambda: load_command(Path(scratch, "home"), folder))
    read = {table["name"]: table["read"] for table in result["tables"]}
    nodes, relationships = (sum(it["loaded"] for it in result[kind]) for kind in ("nodes", "relationships"))
    note = f"{read['principals']:,} credits, {nodes:,} nodes, {relationships:,} edges, {seconds:.0f} s"
    print_targets([Target("memory at the official size", peak.megabytes, "<=", 4e9 / 2**20, "MB", note)])


if __name__ == "__main__":
    typer.run(main)

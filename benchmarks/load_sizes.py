"""How a first load grows: ten times the corpus, and dumps as large as IMDb's own. Both are generated.

    uv run --group benchmarks python -m benchmarks.load_sizes DATA_FOLDER [--official] [--keep FOLDER]

Memory is that of relmine and Neo4j's importer together.
"""

import argparse
import gzip
import multiprocessing
import tempfile
from pathlib import Path

from benchmarks.common import Target, peak_memory, print_targets, timed
from benchmarks.load import load_command
from relmine.demo.world import generate

CORPUS_FILMS = 63_249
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


def write_world(folder: Path, films: int, television: bool) -> None:
    generate(folder, films=films, first_year=1920, last_year=2025)
    for name, (total, row) in OFFICIAL_ROWS.items() if television else ():
        with gzip.open(folder / name) as file:
            missing = total + 1 - sum(1 for _ in file)
        rows = [(row.format(i, i // 8, i % 8 + 1) + "\n").encode() for i in range(_BLOCK_ROWS)]
        with gzip.open(folder / name, "ab", compresslevel=1) as file:
            for number, start in enumerate(range(0, missing, _BLOCK_ROWS)):
                file.write(b"".join(rows[: missing - start]).replace(b"@", b"%03d" % number))


def world(folder: Path, films: int, television: bool = False) -> Path:
    """Written by another process, whose memory is then not counted."""
    if not folder.exists():
        draft = folder.with_suffix(".part")
        with multiprocessing.Pool(1) as pool:
            pool.apply(write_world, (draft, films, television))
        draft.rename(folder)
    return folder


def measure(name: str, folder: Path) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as home, peak_memory() as peak:
        result, seconds = timed(lambda: load_command(Path(home), folder))
    read = {table["name"]: table["read"] for table in result["tables"]}
    nodes, relationships = (sum(it["loaded"] for it in result[kind]) for kind in ("nodes", "relationships"))
    print(
        f"{name}: {read['principals']:,} credit rows, {nodes:,} nodes, {relationships:,} relationships, "
        f"{seconds:.1f} s, {peak.megabytes:,.0f} MB"
    )
    return seconds, peak.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--official", action="store_true", help="load dumps of the official size instead")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated files for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        worlds = options.keep or Path(scratch)
        if options.official:
            _, memory = measure("official size", world(worlds / "official", OFFICIAL_FILMS, television=True))
            print_targets([Target("memory at the official size", memory, "<=", 4e9 / 2**20, "MB")])
            return
        seconds, memory = measure("corpus", options.data / "movies")
        more_seconds, more_memory = measure("ten times", world(worlds / "ten-times", 10 * CORPUS_FILMS))
    print_targets(
        [
            Target("growth of time", more_seconds / seconds, "<=", 12, "x"),
            Target("growth of memory", more_memory / memory, "<=", 12, "x"),
        ]
    )


if __name__ == "__main__":
    main()

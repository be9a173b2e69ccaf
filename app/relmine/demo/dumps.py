"""Writes a generated world in the formats of IMDb's dumps and of the files that go with them."""

import gzip
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from relmine.demo.world import Links, World

# Ids have more digits than IMDb's, so that none can be taken for a real one.
FIRST_ID = 9_000_000_000
# Titles that are not films, and so must not be loaded.
OTHER_TITLES = (("tvEpisode", 0), ("short", 0), ("tvSeries", 0), ("movie", 1))

_INFLATION = 1.04
_NOTICE = "relmine generated these files. No film, person, studio, award or price in them is real.\n"


def film_id(film: int) -> str:
    return f"tt{FIRST_ID + film}"


def person_id(person: int) -> str:
    return f"nm{FIRST_ID + person}"


def write_dumps(world: World, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "GENERATED.txt").write_text(_NOTICE)
    years = range(int(world.year[0]), int(world.year[-1]) + 1)
    prices = {
        year: 30 * _INFLATION ** (year - years[0]) for year in range(years[0], max(years[-1], 2025) + 1)
    }
    ratings = enumerate(zip(world.rating.tolist(), world.votes.tolist(), strict=True))
    tables = {
        "title.basics.tsv.gz": _titles(world),
        "title.principals.tsv.gz": _principals(world),
        "title.crew.tsv.gz": _crew(world),
        "title.ratings.tsv.gz": chain(
            ["tconst\taverageRating\tnumVotes"],
            (f"{film_id(film)}\t{rating}\t{votes}" for film, (rating, votes) in ratings),
        ),
        "name.basics.tsv.gz": chain(
            ["nconst\tprimaryName\tbirthYear\tdeathYear\tprimaryProfession\tknownForTitles"],
            (f"{person_id(i)}\tGenerated Person {i}\t\\N\t\\N\t\\N\t\\N" for i in range(world.people)),
        ),
        "oscars.csv": _oscars(world),
        "releases.csv": _releases(world),
        "studios.csv": chain(
            ["imdb_id,studio"],
            (f"{film_id(film)},Generated Studio {it}" for film, it in _pairs(world.studios)),
        ),
        "connections.csv": chain(
            ["imdb_id,related_imdb_id,kind"],
            (f"{film_id(film)},{film_id(original)},follows" for film, original in _pairs(world.sequels)),
        ),
        "cpi.csv": chain(["year,cpi"], (f"{year},{price:.2f}" for year, price in prices.items())),
    }
    for name, lines in tables.items():
        _write(folder / name, lines)


def _write(path: Path, lines: Iterator[str]) -> None:
    # No time in the gzip header, so that the same world gives the same bytes.
    with (
        gzip.GzipFile(path, "wb", compresslevel=1, mtime=0)
        if path.suffix == ".gz"
        else path.open("wb") as file
    ):
        while chunk := list(islice(lines, 100_000)):
            file.write("\n".join([*chunk, ""]).encode())


def _pairs(links: Links) -> Iterable[tuple[int, int]]:
    for start in range(0, len(links.film), 1_000_000):
        chunk = slice(start, start + 1_000_000)
        yield from zip(links.film[chunk].tolist(), links.other[chunk].tolist(), strict=True)


def _titles(world: World) -> Iterator[str]:
    yield (
        "tconst\ttitleType\tprimaryTitle\toriginalTitle\tisAdult\tstartYear\tendYear\truntimeMinutes\tgenres"
    )
    has_genre = np.column_stack(list(world.genres.values())).tolist()
    for film, (year, runtime) in enumerate(zip(world.year.tolist(), world.runtime.tolist(), strict=True)):
        genres = (
            ",".join(name for name, has in zip(world.genres, has_genre[film], strict=True) if has) or "\\N"
        )
        title = f'"Generated" Film {film}' if film % 97 == 0 else f"Generated Film {film}"
        yield f"{film_id(film)}\tmovie\t{title}\t{title}\t0\t{year}\t\\N\t{runtime}\t{genres}"
    for title_number, (kind, adult) in enumerate(OTHER_TITLES, len(world.year)):
        yield f"{film_id(title_number)}\t{kind}\tGenerated Title\t\\N\t{adult}\t1990\t\\N\t\\N\tDrama"


def _principals(world: World) -> Iterator[str]:
    yield "tconst\tordering\tnconst\tcategory\tjob\tcharacters"
    orderings = [0] * len(world.year)
    for job, links in world.credits.items():
        categories = (job, "actress" if job == "actor" else job)
        for film, person in _pairs(links):
            orderings[film] += 1
            yield (
                f"{film_id(film)}\t{orderings[film]}\t{person_id(person)}\t{categories[person % 2]}\t\\N\t\\N"
            )
    yield f"{film_id(0)}\t{orderings[0] + 1}\t{person_id(0)}\tcomposer\t\\N\t\\N"
    yield f"{film_id(len(world.year))}\t1\t{person_id(0)}\tactor\t\\N\t\\N"


def _crew(world: World) -> Iterator[str]:
    def by_film(job: str) -> Iterator[str]:
        for _, pairs in groupby(_pairs(world.credits[job]), key=lambda pair: pair[0]):
            yield ",".join(person_id(person) for _, person in pairs)

    yield "tconst\tdirectors\twriters"
    for film, (directors, writers) in enumerate(zip(by_film("director"), by_film("writer"), strict=True)):
        yield f"{film_id(film)}\t{directors}\t{writers}"


def _oscars(world: World) -> Iterator[str]:
    yield (
        "Ceremony\tYear\tClass\tCanonicalCategory\tCategory\tFilm\tFilmId\tName\tNominees\tNomineeIds\tWinner"
        "\tDetail\tNote\tCitation"
    )
    awards = (
        ("Title", "BEST PICTURE", world.best_picture, "producer"),
        ("Directing", "DIRECTING", world.directing, "director"),
        ("Acting", "ACTOR IN A LEADING ROLE", world.acting, "actor"),
    )
    for award_class, category, nominated, job in awards:
        nominees = world.credits[job].first(len(world.year))
        for film in np.flatnonzero(nominated).tolist():
            year, name = int(world.year[film]), f"Generated Person {nominees[film]}"
            # As in the real file, a row leaves out its empty last cells.
            yield (
                f"{year - 1927}\t{year}\t{award_class}\t{category}\t{category}\tGenerated Film {film}"
                f"\t{film_id(film)}\t{name}\t{name}\t{person_id(int(nominees[film]))}"
                + ("\tTrue" if world.won[film] else "")
            )


def _releases(world: World) -> Iterator[str]:
    yield "imdb_id,release_date,opening_weekend_usd,budget_usd"
    openings = (world.opening * _INFLATION ** (world.year - world.year[0])).round().astype(np.int64)
    for film, (year, opening) in enumerate(zip(world.year.tolist(), openings.tolist(), strict=True)):
        day = f"{year}-{film % 12 + 1:02}" + ("" if film % 11 == 0 else f"-{film % 28 + 1:02}")
        yield f"{film_id(film)},{day},{opening or ''},"

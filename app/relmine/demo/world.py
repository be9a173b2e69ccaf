"""Draws a movie world, with known structures behind its labels. Nothing in it is real."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Each genre with the share of films that have it.
GENRES = {
    "Drama": 0.4,
    "Comedy": 0.3,
    "Action": 0.2,
    "Romance": 0.15,
    "Western": 0.15,
    "Horror": 0.1,
    "Documentary": 0.1,
}

# What makes a nomination for Best Picture likely, in the order of `World.planted`.
PLANTED = (
    "a drama with at least 20 actors",
    "a western of 120 minutes or more",
    "a film by a director who was nominated before",
)
NOMINATED_IF_PLANTED = 0.85
NOMINATED_BY_LUCK = 0.01


@dataclass(frozen=True)
class Links:
    """Pairs of a film and something else, in the order of the films."""

    film: Integers
    other: Integers

    def first(self, films: int) -> Integers:
        """For films that all have one."""
        return self.other[np.searchsorted(self.film, np.arange(films))]


@dataclass(frozen=True)
class World:
    """Films are numbered in the order of their years, and people in one run over all jobs."""

    year: Integers
    runtime: Integers
    genres: dict[str, Mask]
    credits: dict[str, Links]
    people: int
    studios: Links
    sequels: Links
    rating: NDArray[np.float64]
    votes: Integers
    # In dollars of the first year, or 0 if it is not known.
    opening: NDArray[np.float64]
    planted: tuple[Mask, ...]
    best_picture: Mask
    directing: Mask
    acting: Mask
    won: Mask


def generate(
    folder: Path, films: int = 4000, seed: int = 0, first_year: int = 1960, last_year: int = 2014
) -> World:
    """Write a world to `folder` in IMDb's formats. The ceremony for `last_year` has not yet been held."""
    from relmine.demo.dumps import write_dumps

    world = draw_world(films, seed, first_year, last_year)
    write_dumps(world, folder)
    return world


def draw_world(films: int, seed: int, first_year: int, last_year: int) -> World:
    random = np.random.default_rng(seed)

    def chance(share: float | NDArray[np.float64]) -> Mask:
        return random.random(films) < share

    year = first_year + np.arange(films) * (last_year - first_year + 1) // films
    runtime = 5 * np.round(random.normal(108, 18, films).clip(60, 200) / 5).astype(np.int64)
    genres = {name: chance(share) for name, share in GENRES.items()}

    # Most casts are small, many lie close to 20 on either side, and a few reach 100.
    sizes = random.choice([(2, 8), (14, 20), (20, 25), (25, 101)], films, p=[0.72, 0.15, 0.12, 0.01])
    jobs = {
        "actor": (random.integers(sizes[:, 0], sizes[:, 1]), max(3 * films, 2000)),
        "director": (np.ones(films, np.int64), films // 5 + 1),
        "writer": (random.integers(1, 3, films), films // 2 + 1),
        "producer": (random.integers(1, 4, films), films // 2 + 1),
    }
    credits, people = {}, 0
    for job, (counts, pool) in jobs.items():
        hired = _hire(random, counts, pool)
        credits[job] = Links(hired.film, hired.other + people)
        people += pool
    studios = _hire(random, random.integers(1, 3, films), films // 20 + 1)
    [sequels] = np.nonzero(chance(0.1) & (year > first_year))
    earlier_films = np.searchsorted(year, year[sequels])
    originals = random.integers(
        np.searchsorted(year, year[sequels] - 8).clip(max=earlier_films - 1), earlier_films
    )

    held = year < last_year
    directing = chance(0.03) & held
    director = credits["director"].first(films)
    first_nominated = np.full(people, last_year)
    np.minimum.at(first_nominated, director[directing], year[directing])
    planted = (
        genres["Drama"] & (np.bincount(credits["actor"].film, minlength=films) >= 20),
        genres["Western"] & (runtime >= 120),
        # The ceremony is in the spring after, so it is known to the films of the year after that.
        first_nominated[director] + 2 <= year,
    )
    best_picture = chance(np.where(np.any(planted, axis=0), NOMINATED_IF_PLANTED, NOMINATED_BY_LUCK)) & held

    opens_big = np.isin(np.arange(films), sequels) | np.isin(
        np.arange(films), studios.film[studios.other % 5 == 0]
    )
    opening = random.lognormal(np.where(opens_big, 14.2, 11.5), 0.9) * chance(0.8)
    admired = genres["Documentary"] | (genres["Drama"] & (runtime >= 120))
    return World(
        year=year,
        runtime=runtime,
        genres=genres,
        credits=credits,
        people=people,
        studios=studios,
        sequels=Links(sequels, originals),
        rating=random.normal(np.where(admired, 7.9, 6.2), 0.6).clip(1, 10).round(1),
        votes=random.lognormal(8, 1.3, films).astype(np.int64) + 5,
        opening=opening,
        planted=planted,
        best_picture=best_picture,
        directing=directing,
        acting=chance(0.04) & held,
        won=chance(0.2),
    )


def _hire(random: np.random.Generator, counts: Integers, pool: int) -> Links:
    """About `counts` for each film, from a window that slides over the pool, so that careers end."""
    film = np.repeat(np.arange(len(counts)), counts)
    window = pool // 3 + 1
    hired = (film * (pool + window) // len(counts) - random.integers(0, window, len(film))) % pool
    pairs = np.sort(film * pool + hired)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return Links(pairs // pool, pairs % pool)

"""The built-in tasks, on a generated world."""

import shutil

import numpy as np
import pytest

from relmine.bags.fingerprint import fingerprint
from relmine.contract.load import LoadRequest
from relmine.contract.mine import MineRequest
from relmine.db.connection import connect
from relmine.demo.dumps import film_id
from relmine.demo.world import generate
from relmine.errors import InputError
from relmine.pipeline.run import run
from relmine.tasks.catalog import find_task
from relmine.tasks.extract import extract
from relmine.tasks.registry import describe_task

TASKS = ["oscars", "opening-weekend", "acclaimed"]
OPTIONAL_FILES = ["releases.csv", "studios.csv", "connections.csv", "cpi.csv"]

# The films up to 1990 are compared. Everything here is dated from 1990 on, or is a film's own award.
FUTURE = """
MATCH (film:Movie) WHERE film.year = 1990
MATCH (film)<-[:DIRECTED]-(person)
CREATE (later:Movie {id: film.id + 'l', year: 1991}), (peer:Movie {id: film.id + 'p', year: 1990}),
       (person)-[:ACTED_IN]->(later), (later)-[:RELATED_TO {kind: 'follows'}]->(film),
       (film)-[:RELATED_TO {kind: 'references'}]->(later), (film)-[:RELATED_TO {kind: 'spoofs'}]->(peer),
       (person)-[:NOMINATED]->(:Award {id: film.id + 'a', category: 'MUSIC', ceremony: date('1990-01-01')}),
       (later)-[:NOMINATED]->(:Award {id: film.id + 'b', category: 'BEST PICTURE', year: 1991,
                                      ceremony: date('1992-04-30')})
WITH person, collect(film) AS films
CREATE (person)-[:NOMINATED]->(own:Award {id: person.id, category: 'SOUND', ceremony: date('1989-12-31')})
FOREACH (film IN films | CREATE (film)-[:NOMINATED]->(own))
"""


def bags_of(name, context, examples="labelled", **params):
    return extract(find_task(name, context), params, context, examples=examples)


def test_the_free_downloads_then_all_the_files_then_the_future(empty_graph, context, tmp_path, subtests):
    world = generate(tmp_path / "all", films=400, seed=1, first_year=1980, last_year=1995)
    shutil.copytree(tmp_path / "all", tmp_path / "free", ignore=shutil.ignore_patterns(*OPTIONAL_FILES))

    def assert_labels(bags, known, positive):
        assert bags.ids == [film_id(film) for film in np.flatnonzero(known)]
        assert bags.labels.tolist() == positive[known].tolist() and 0 < bags.labels.sum() < len(bags)

    with subtests.test("nothing is loaded"), pytest.raises(InputError, match="relmine load imdb"):
        bags_of("oscars", context)

    run(LoadRequest(source="imdb", folder=str(tmp_path / "free")), context)
    with subtests.test("the free downloads"):
        assert_labels(
            bags_of("oscars", context),
            np.isin(world.year, world.year[world.best_picture]),
            world.best_picture,
        )
        assert_labels(bags_of("acclaimed", context), world.votes >= 1000, world.rating >= 7.5)
        waiting = bags_of("oscars", context, "unlabelled")
        assert {film_id(film) for film in np.flatnonzero(world.year == 1995)} <= set(waiting.ids)
        with pytest.raises(InputError, match=r"releases\.csv"):
            bags_of("opening-weekend", context)
        assert [describe_task(name, context).loaded for name in TASKS] == [True, False, True]

    run(LoadRequest(source="imdb", folder=str(tmp_path / "all")), context)
    with subtests.test("openings are compared in the dollars of one year"):
        bags = bags_of("opening-weekend", context, dollars_of=1980, threshold_usd=500_000)
        assert_labels(bags, world.opening > 0, world.opening >= 500_000)
        assert "Release" not in bags.node_type_names
        ages = bags.node_columns["age"]
        of_films = bags.node_types[ages.owners] == bags.node_type_names.index("Movie")
        assert set(ages.values[of_films]) >= {1, 2, 3, 4}
        assert (ages.values[of_films] % 1 == 0).all()

    with subtests.test("future facts change no bag"):
        ids = [film_id(film) for film in np.flatnonzero(world.year <= 1990)]

        def fingerprints():
            found = (extract(find_task(name, context), {}, context, ids=ids) for name in TASKS)
            return [fingerprint(bags.with_labels(np.zeros(len(bags)))) for bags in found]

        before = fingerprints()
        empty_graph.write(FUTURE)
        empty_graph.write(
            "MATCH (film:Movie) SET film.rating = 10 - film.rating, film.votes = 2 * film.votes"
        )
        empty_graph.write(
            "MATCH (film:Movie)-[:RELEASED]->(release) WHERE film.year >= 1990 "
            "SET release.opening_weekend_usd = 1e9"
        )
        assert fingerprints() == before
        # One day earlier, an award is no longer the future.
        empty_graph.write("MATCH (award {category: 'MUSIC'}) SET award.ceremony = date('1989-12-31')")
        assert not set(fingerprints()) & set(before)

    with subtests.test("the Cypher of a finding returns what it covers"), connect(context.settings) as graph:
        result = run(MineRequest(task="opening-weekend", top=4, holdout=0), context)
        assert any(name.startswith("records") for found in result.structures for name in found.cypher_params)
        for found in result.structures:
            assert len(graph.read(found.cypher, **found.cypher_params)) == found.table.tp + found.table.fp

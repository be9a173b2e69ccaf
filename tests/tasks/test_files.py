"""A task's files and parameters, which need no graph."""

import shutil
from datetime import date

import pytest

from relmine.errors import InputError, NotFoundError
from relmine.pipeline.context import Context
from relmine.shipped import CYPHER
from relmine.tasks.catalog import find_task
from relmine.tasks.params import resolve_params


@pytest.fixture
def folder(tmp_path):
    shutil.copy(CYPHER / "movies" / "bag.cypher", shutil.copytree(CYPHER / "oscars", tmp_path / "own"))
    return tmp_path / "own"


def digest(folder):
    return find_task(str(folder), Context()).digest


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: (text + "\n\n").encode("utf-16"),
    ],
)
def test_files_as_editors_save_them(folder, save):
    expected = digest(folder)
    for file in list(folder.iterdir()):
        file.write_bytes(save(file.read_text().rstrip() + ";" * (file.suffix == ".cypher")))
        file.rename(folder / file.name.capitalize())
    assert digest(folder) == digest(folder / "Task.toml") == expected


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("description = \u201cMine\u201d", "line 1.*curly quotes"),
        ("[nodes.Film]\npropertys = []", "nodes.Film.propertys"),
        ("[nodes.Film]\nidentity = true", "needs `id`"),
        ("[nodes.Film]\ndate = 'year'\nproperties = ['year']", "only its age may be mined"),
        ("[nodes.Film]\ndate = 'year'\nproperties = ['age']", "own_age"),
        ("extends = '../loaders'", "`extends` must be one of"),
        ("format = 99", "newer relmine"),
    ],
)
def test_mistakes_name_the_file(folder, toml, message):
    (folder / "task.toml").write_text(toml)
    with pytest.raises(InputError, match=f"own/task.toml.*{message}"):
        digest(folder)


def test_missing_files(folder):
    with pytest.raises(NotFoundError, match="acclaimed, opening-weekend, oscars"):
        digest(folder / "nothing")
    (folder / "bag.cypher").rename(folder / "bag.cypher.txt")
    with pytest.raises(InputError, match=r"should be named bag\.cypher"):
        digest(folder)


def test_parameters_take_their_types_and_may_follow_the_date():
    task = find_task("acclaimed", Context())
    given = {"first_year": "today-30", "last_year": "today", "min_rating": "8", "min_votes": 50}
    assert resolve_params(task, given, date(2031, 5, 1)) == {
        "first_year": 2001,
        "last_year": 2031,
        "min_rating": 8.0,
        "min_votes": 50,
    }
    for wrong, message in [
        ({"min_votes": "many"}, "`min_votes` must be a whole number"),
        ({"first_year": True}, "must be a year"),
        ({"year": 1}, "no parameter 'year'. Its parameters are first_year"),
    ]:
        with pytest.raises(InputError, match=message):
            resolve_params(task, wrong)

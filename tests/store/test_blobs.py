import pytest

from relmine.errors import InputError, NotFoundError
from relmine.settings import Settings
from relmine.store.blobs import ConflictError, Store
from relmine.store.database import Database, open_database
from relmine.store.tables import FORMAT_VERSION, formats


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home?#%20", database_url=None)


def test_a_blob_is_read_back_replaced_and_removed(settings):
    store = Store(settings)
    first = store.put("model", "m", b"\0one", {"bags": 1})
    assert store.get("model", "m") == b"\0one"
    assert store.entry("model", "m") == first
    second = store.put("model", "m", b"two", {"bags": 2})
    assert second.sha256 != first.sha256
    assert store.list("model") == [second]
    assert store.list("task") == []
    store.delete("model", "m")
    with pytest.raises(NotFoundError, match="no model named 'm'"):
        store.get("model", "m")


def test_a_taken_name_is_kept_unless_replacing(settings):
    store = Store(settings)
    store.put("bagset", "b", b"one", {})
    with pytest.raises(ConflictError):
        store.put("bagset", "b", b"two", {}, replace=False)
    assert store.get("bagset", "b") == b"one"


@pytest.mark.parametrize("name", ["", "../x", "a b", "a\n", "a\0", "x" * 101])
def test_a_bad_name_is_refused(settings, name):
    with pytest.raises(InputError, match="cannot be a name"):
        Store(settings).put("task", name, b"", {})


def test_a_store_from_a_newer_release_is_refused(settings):
    database = open_database(settings)
    with database.write() as connection:
        connection.execute(formats.update().values(version=FORMAT_VERSION + 1))
    with pytest.raises(InputError, match="newer relmine"):
        Database(database.engine.url)._prepare()


@pytest.mark.parametrize(
    "url", ["mysql://user:hunter2@host/db", "hunter2", "postgresql://u:hunter2@h:port/d"]
)
def test_a_bad_database_url_is_refused_without_being_shown(tmp_path, url):
    with pytest.raises(InputError, match="RELMINE_DATABASE_URL") as refusal:
        Store(Settings(home=tmp_path, database_url=url))
    assert "hunter2" not in str(refusal.value)

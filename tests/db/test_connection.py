"""A server named by NEO4J_URI."""

import socket

import pytest
from pydantic import SecretStr

from relmine.db.connection import probe, quoted
from relmine.errors import InputError, UnavailableError
from relmine.settings import Settings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"neo4j_password": SecretStr("wrong-secret")}, "refused the password of user 'neo4j'"),
        ({"neo4j_database": "missing"}, "no database 'missing'"),
        ({"neo4j_uri": "http://127.0.0.1"}, "should look like bolt://"),
        ({"neo4j_uri": "bolt://me:secret@127.0.0.1"}, "must not hold a user or password"),
    ],
)
def test_a_wrong_setting_is_named(neo4j_settings, change, message):
    assert probe(neo4j_settings) == "up"
    with pytest.raises(InputError, match=message) as raised:
        probe(neo4j_settings.model_copy(update=change))
    assert "secret" not in str(raised.value)


def test_a_server_that_is_down_may_come_back():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="not reachable"):
            probe(Settings(neo4j_uri=f"bolt://127.0.0.1:{closed.getsockname()[1]}"))


def test_a_probe_starts_nothing(tmp_path):
    assert probe(Settings(home=tmp_path)) == "stopped"
    assert not list(tmp_path.iterdir())


def test_a_quoted_name_stays_a_name(empty_graph):
    for name in ["a b", "a` RETURN 1 //", "a\\u0060 RETURN 1 //", "a\\u005Cu0060", "C:\\users"]:
        [(keys,)] = empty_graph.read(f"RETURN keys({{{quoted(name)}: 1}})")
        assert keys == [name]

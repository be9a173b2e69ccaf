"""Bags are used again only while the graph is unchanged, and a fault in the middle is outlasted."""

import socket
import threading
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import neo4j
import pytest
from pydantic import SecretStr

from relmine.bags.fingerprint import fingerprint
from relmine.errors import InputError, UnavailableError
from relmine.progress import Progress
from relmine.tasks import reader
from relmine.tasks.extract import extract


class Stages(Progress):
    def __init__(self, on_stage=lambda stage: None):
        super().__init__()
        self.seen, self.on_stage = [], on_stage

    def report(self, stage, done=0, total=None):
        self.seen.append(stage)
        self.on_stage(stage)


def read(task, context, **options):
    """The fingerprint, and whether the examples had to be read."""
    context = replace(context, progress=Stages())
    return fingerprint(extract(task, {}, context, **options)), "reading examples" in context.progress.seen


def write_as_someone_else(settings, query):
    login = settings.neo4j_username, settings.neo4j_password.get_secret_value()
    with neo4j.GraphDatabase.driver(settings.neo4j_uri, auth=login, telemetry_disabled=True) as driver:
        driver.execute_query(query)


@pytest.mark.parametrize("options", [{}, {"ids": [3, 5]}])
def test_anyones_write_ends_the_use_of_kept_bags(shop, context, task_of, options):
    first, fresh = read(task_of(), context, **options)
    assert fresh and read(task_of(), context, **options) == (first, False)
    # No count changes, and no load is recorded.
    write_as_someone_else(context.settings, "MATCH (c:Customer) SET c.zip = 'moved'")
    second, fresh = read(task_of(), context, **options)
    assert fresh and second != first


def test_what_cannot_be_trusted_is_not_used(shop, context, task_of):
    def write_once(stage):
        if stage == "assembling bags":
            write_as_someone_else(context.settings, "MATCH (c:Customer) SET c.zip = 'moved'")

    extract(task_of(), {}, replace(context, progress=Stages(write_once)))
    good, fresh = read(task_of(), context)
    assert fresh
    [file] = (context.settings.home / "bags").iterdir()
    file.write_bytes(file.read_bytes()[:500])
    assert read(task_of(), context) == (good, True)
    clock = task_of("", "MATCH (c:Customer) RETURN c AS root, c.number AS id, c.checked < date() AS label")
    assert read(clock, context)[1] and read(clock, context)[1]


class Relay:
    """Passes connections on to the test's Neo4j, until it is cut."""

    def __init__(self, uri):
        self._target = urlsplit(uri).hostname, urlsplit(uri).port
        self._listener, self._sockets = socket.create_server(("127.0.0.1", 0)), []
        self.uri, self.up = f"bolt://127.0.0.1:{self._listener.getsockname()[1]}", True
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if not self.up:
                    client.close()
                    continue
                self._sockets += (pair := [client, socket.create_connection(self._target)])
                for ends in pair, pair[::-1]:
                    threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    def cut(self):
        self.up = False
        while self._sockets:
            with suppress(OSError), self._sockets.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._listener.close()


def test_a_server_that_goes_away_is_waited_for_and_then_named(shop, context, task_of, monkeypatch, request):
    monkeypatch.setattr(reader, "RETRY_SECONDS", (0, 0, 0))
    expected = fingerprint(extract(task_of(), {}, context, examples="all"))
    relay = Relay(context.settings.neo4j_uri)
    request.addfinalizer(relay.close)

    def extract_with_outage(tries_lost):
        def on_stage(stage):
            if stage == "cutting bags" and progress.seen.count(stage) == 1:
                relay.cut()
            if progress.seen.count("waiting for Neo4j") == tries_lost:
                relay.up = True

        progress = Stages(on_stage)
        settings = context.settings.model_copy(
            update={"neo4j_uri": relay.uri, "home": context.settings.home / str(tries_lost)}
        )
        return extract(task_of(), {}, replace(context, settings=settings, progress=progress), examples="all")

    assert fingerprint(extract_with_outage(2)) == expected
    with pytest.raises(UnavailableError, match=f"{relay.uri} is not reachable"):
        extract_with_outage(9)


def test_a_wrong_password_is_named_and_not_tried_again(context, task_of):
    settings = context.settings.model_copy(update={"neo4j_password": SecretStr("not-the-password")})
    with pytest.raises(InputError, match="refused the password"):
        extract(task_of(), {}, replace(context, settings=settings, progress=(progress := Stages())))
    assert "waiting for Neo4j" not in progress.seen

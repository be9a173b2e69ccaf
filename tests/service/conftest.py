import functools
import glob
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import ExitStack
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psycopg
import pytest

from relmine.settings import Settings
from tests.service.bags import as_lines, ring_bags
from tests.service.harness import Command, changed, required, running_service


@pytest.fixture(scope="session")
def closed_port():
    """A port that is ours, and refuses every connection."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="session")
def new_settings(tmp_path_factory, closed_port):
    """Settings with a new home, and rings.jsonl in the data folder. Neo4j and downloads are out of reach."""

    def new():
        folder = tmp_path_factory.mktemp("service")
        (folder / "data").mkdir()
        (folder / "data" / "rings.jsonl").write_bytes(as_lines(ring_bags()))
        return Settings(
            home=folder / "home",
            data_dir=folder / "data",
            neo4j_uri=f"bolt://127.0.0.1:{closed_port}",
            download_mirror=f"http://127.0.0.1:{closed_port}",
        )

    return new


@pytest.fixture
def settings(new_settings):
    return new_settings()


@pytest.fixture
def start(settings):
    """Starts a service, or another command. All are stopped after the test."""
    with ExitStack() as stack:

        def start(*command, **values):
            if not command:
                return stack.enter_context(running_service(settings, **values))
            stack.callback((started := Command(changed(settings, **values), *command)).stop)
            return started

        yield start


@pytest.fixture(scope="session")
def shared_service(new_settings):
    limits = {"max_body_mb": 0.5, "max_upload_mb": 1, "max_unpacked_mb": 2, "max_queued_jobs": 5}
    with running_service(new_settings(), log_level="debug", retry_seconds=1, **limits) as service:
        yield service


@pytest.fixture
def service(shared_service):
    """One service for many tests, emptied after each. A fault in its log fails the test."""
    faults = len(shared_service.events("fault"))
    yield shared_service
    for kind, key in (("schedules", "name"), ("jobs", "id"), ("bagsets", "name"), ("models", "name")):
        for item in shared_service.client.get(f"/v1/{kind}?limit=1000").json()["items"]:
            shared_service.client.delete(f"/v1/{kind}/{item[key]}").raise_for_status()
    assert shared_service.events("fault")[faults:] == []


@pytest.fixture
def mirror(tmp_path):
    """A web server on loopback: its folder, and its URL."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    (folder := tmp_path / "mirror").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield folder, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Postgres:
    PASSWORD = "a-postgres-password"

    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        options = [
            "--no-sync",
            "--username=relmine",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--no-locale",
        ]
        with tempfile.NamedTemporaryFile("w") as password:
            print(self.PASSWORD, file=password, flush=True)
            os.fchmod(password.fileno(), 0o644)
            self._run("initdb", *options, f"--pwfile={password.name}")

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--log", f"{self._folder}/log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://relmine:{self.PASSWORD}@127.0.0.1:{self._port}/{database}"

    def _run(self, program, *arguments):
        command = [f"{self._programs}/{program}", "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def postgres():
    places = os.pathsep.join([*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]])  # noqa: PTH207
    programs = required("initdb", places).parent
    # Not under pytest's own folder, which the user `postgres` cannot enter.
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(programs, folder)
        server.start()
        yield server
        server.stop()

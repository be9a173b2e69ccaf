"""Real Neo4j servers for the tests: at most two in each test process, started on first use."""

import os

import pytest

from relmine.db.connection import connect
from relmine.db.managed import ManagedServer
from relmine.settings import Settings

WORLD_FILMS = 1200
WORLD_SEED = 0


def pytest_configure():
    """A developer's own settings must never point a test at their data."""
    for name in list(os.environ):
        if name.startswith(("NEO4J_", "RELMINE_")) and name not in (
            "RELMINE_CACHE_DIR",
            "RELMINE_MAVEN_MIRROR",
        ):
            del os.environ[name]
    # The tests' servers live too briefly to gain from Java's optimising compiler.
    os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1"


@pytest.fixture(scope="session", autouse=True)
def _scratch_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RELMINE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


def _by_address(server):
    """Settings that name the server in NEO4J_URI, so a test may change `home` and keep the graph."""
    login = server.start()
    return Settings(home=server.settings.home, neo4j_uri=login.uri, neo4j_password=login.password)


@pytest.fixture(scope="session")
def neo4j_settings(tmp_path_factory):
    """A server that tests may write to."""
    server = ManagedServer(Settings(home=tmp_path_factory.mktemp("neo4j")))
    yield _by_address(server)
    server.stop()


@pytest.fixture
def empty_graph(neo4j_settings):
    """The graph of `neo4j_settings`, without nodes, constraints or indexes."""
    with connect(neo4j_settings) as graph:
        graph.write("MATCH (node) DETACH DELETE node")
        for (name,) in graph.read("SHOW CONSTRAINTS YIELD name"):
            graph.write("DROP CONSTRAINT $name", name=name)
        for (name,) in graph.read("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name"):
            graph.write("DROP INDEX $name", name=name)
        yield graph


@pytest.fixture(scope="session")
def movie_folder(tmp_path_factory):
    """A small generated world in IMDb's file formats. Do not change it."""
    from relmine.demo.world import generate

    folder = tmp_path_factory.mktemp("world")
    generate(folder, films=WORLD_FILMS, seed=WORLD_SEED)
    return folder


@pytest.fixture(scope="session")
def movie_settings(tmp_path_factory, movie_folder):
    """A server that holds `movie_folder`. Do not write to it."""
    from relmine.contract.load import LoadRequest
    from relmine.pipeline.context import Context
    from relmine.pipeline.run import run

    settings = Settings(home=tmp_path_factory.mktemp("movies"))
    run(LoadRequest(source="imdb", folder=str(movie_folder)), Context(settings))
    server = ManagedServer(settings)
    yield _by_address(server)
    server.stop()


@pytest.fixture(scope="session")
def environment_of():
    """`environment_of(settings)` is the environment that gives a subprocess the same home and graph."""

    def environment(settings):
        variables = os.environ | {"RELMINE_HOME": str(settings.home)}
        if settings.neo4j_uri:
            variables["NEO4J_URI"] = settings.neo4j_uri
            variables["NEO4J_PASSWORD"] = settings.neo4j_password.get_secret_value()
        return variables

    return environment

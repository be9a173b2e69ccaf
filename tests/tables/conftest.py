import pytest

from relmine.progress import Progress
from relmine.tables.database import staging_database
from relmine.tables.spec import TableSpec
from relmine.tables.stage import TableReader


@pytest.fixture(scope="session")
def _staging(tmp_path_factory):
    folder = tmp_path_factory.mktemp("staging").resolve()
    with staging_database(folder, [], Progress()) as database:
        yield database, folder


@pytest.fixture
def stage(_staging):
    """`stage(content, columns, **options)` gives the sorted rows of a file. `stage.counts` is its report."""
    database, folder = _staging

    def stage(content, columns, name="table.csv", **options):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        spec = TableSpec(file=name, columns=columns, **options)
        database.execute("DROP TABLE IF EXISTS staged")
        stage.counts = TableReader(database, "staged", spec, path, folder, Progress()).stage()
        return database.sql("FROM staged ORDER BY ALL").fetchall()

    return stage

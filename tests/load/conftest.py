import pytest

from relmine.contract.load import LoadRequest
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.progress import Progress
from tests.load.shop import write_shop


@pytest.fixture
def shop(tmp_path):
    """A folder with a mapping and its tables."""
    return write_shop(tmp_path / "shop")


@pytest.fixture
def load(shop, neo4j_settings, empty_graph):
    """Loads the shop, or another source, into a running server that was empty."""

    def load(source=None, progress=None, settings=neo4j_settings, **request):
        request = LoadRequest(source=source or str(shop / "shop.toml"), **request)
        return run(request, Context(settings, progress or Progress()))

    return load

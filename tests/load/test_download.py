"""Downloads, from a server on loopback."""

import pytest

from relmine.contract.load import LoadRequest
from relmine.errors import InputError, UnavailableError
from relmine.load.download import download
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.progress import Progress
from tests.load.shop import edit, shop_in
from tests.load.site import serving


@pytest.fixture
def site(shop):
    with serving(shop) as site:
        yield site


def test_only_the_files_that_changed_are_fetched(load, shop, site, neo4j_settings, empty_graph, tmp_path):
    for name in ("customers.csv", "products.csv"):
        edit(shop / "shop.toml", f'file = "{name}"', f'file = "{name}"\nurl = "{site.url}/{name}"')
    settings = neo4j_settings.model_copy(update={"cache_dir": tmp_path / "cache"})
    assert load(settings=settings).downloaded == ["customers.csv", "products.csv"]
    assert load(settings=settings).method == "unchanged"
    edit(shop / "products.csv", "0.1", "0.2")
    assert load(settings=settings).downloaded == ["products.csv"]
    assert site.answers == [200, 200, 304, 304, 304, 200]
    assert shop_in(empty_graph)[1][0] == {"id": 1, "price": 0.2}

    # A mapping that a remote request names cannot make the server fetch anything.
    remote = Context(settings.model_copy(update={"data_dir": shop}), remote=True)
    assert run(LoadRequest(source="shop.toml"), remote).downloaded == []
    assert len(site.answers) == 6


def test_a_mirror_may_lack_an_optional_file(load, shop, site, neo4j_settings, tmp_path):
    edit(shop / "shop.toml", "file = ", f'url = "{site.url}/moved"\nfile = ')
    (shop / "purchases.csv").unlink()
    update = {"cache_dir": tmp_path / "cache", "download_mirror": site.url}
    result = load(settings=neo4j_settings.model_copy(update=update))
    assert result.downloaded == ["customers.csv", "products.csv"]
    assert [it.code for it in result.warnings] == ["not_downloaded"]


@pytest.mark.parametrize(
    ("fault", "error"),
    [({"cut_at": 5}, UnavailableError), ({"status": 503}, UnavailableError), ({"status": 403}, InputError)],
)
def test_a_failed_download_keeps_the_old_copy_and_the_secret(site, shop, tmp_path, fault, error):
    url = site.url.replace("//", "//user:secret@") + "/products.csv?token=secret"
    copy = tmp_path / "cache" / "products.csv"
    assert download(url, copy, Progress())
    before = copy.read_bytes()
    edit(shop / "products.csv", "0.1", "0.2")
    vars(site).update(fault)
    with pytest.raises(error, match="Could not download") as raised:
        download(url, copy, Progress())
    assert copy.read_bytes() == before
    assert "secret" not in str(raised.value) + "".join(it.read_text() for it in copy.parent.iterdir())

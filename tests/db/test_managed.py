"""The life of a managed server, through real commands and kills. Starts are slow, so it is one story."""

import json
import shutil
import subprocess
import sys

import psutil
import pytest

from relmine.db.connection import connect
from relmine.db.managed import ManagedServer
from relmine.errors import UnavailableError
from relmine.settings import Settings
from tests.load.shop import CUSTOMERS, PRODUCTS, PURCHASES, shop_in, write_shop
from tests.service.harness import eventually, is_alive

HOLD = """
import sys
from relmine.db.managed import ManagedServer
from relmine.settings import Settings
ManagedServer(Settings()).start()
print("holding", flush=True)
sys.stdin.read()
"""


def test_from_a_killed_import_to_a_server_that_outlives_nobody(tmp_path, environment_of):
    settings = Settings(home=tmp_path / "my höme")
    server, environment = ManagedServer(settings), environment_of(settings)
    load = ["load", str(write_shop(tmp_path / "shop") / "shop.toml"), "--json"]

    def relmine(*arguments):
        return subprocess.check_output([sys.executable, "-m", "relmine", *arguments], env=environment)

    # A killed import takes the importer with it, and leaves no store.
    loader = psutil.Popen([sys.executable, "-m", "relmine", *load], env=environment)
    [importer] = eventually(lambda: [it for it in loader.children(recursive=True) if it.name() == "java"])
    loader.kill()
    loader.wait()
    eventually(lambda: not is_alive(importer), 10)
    assert not server.home.data.exists()
    assert json.loads(relmine(*load))["method"] == "import"

    try:
        # After `db start` the server outlives the command, on loopback alone, and shows no password.
        relmine("db", "start")
        status = json.loads(relmine("db", "status", "--json"))
        java = server.home.process()
        # A UDP socket, such as one that announces the server, has no status.
        open_to_others = (psutil.CONN_LISTEN, psutil.CONN_NONE)
        listening = [it.laddr for it in java.net_connections() if it.status in open_to_others]
        assert [f"bolt://{ip.removeprefix('::ffff:')}:{port}" for ip, port in listening] == [status["uri"]]
        for process in (java, java.parent()):
            assert status["password"] not in repr([process.cmdline(), process.environ()])
        assert server.home.password_file.stat().st_mode & 0o077 == 0
        with connect(Settings(neo4j_uri=status["uri"], neo4j_password=status["password"])) as graph:
            assert shop_in(graph) == (CUSTOMERS, PRODUCTS, PURCHASES)

        # Without the pin it lasts as long as its last user, however that one dies.
        with subprocess.Popen(
            [sys.executable, "-c", HOLD], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as holder:
            assert holder.stdout.readline() == b"holding\n"
            server.home.pin.unlink()
            server.lease()
            server.release()
            assert server.home.process() == java
            holder.kill()
        eventually(lambda: not is_alive(java), 60)
        assert not json.loads(relmine("db", "status", "--json"))["running"]
    finally:
        server.stop()


def test_a_start_that_fails_names_the_cause(tmp_path):
    server = ManagedServer(Settings(home=tmp_path, neo4j_heap="1m"))
    with pytest.raises(UnavailableError, match=r"did not start: .*heap"):
        server.start()
    server.release()


def test_a_lease_is_taken_again_after_the_folder_was_deleted(tmp_path):
    server = ManagedServer(Settings(home=tmp_path))
    server.lease()
    shutil.rmtree(server.home.folder)
    server.lease()
    assert server.home.is_wanted()
    server.release()
    assert not server.home.is_wanted()

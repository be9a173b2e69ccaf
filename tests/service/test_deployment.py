import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from relmine.errors import InputError
from relmine.service.app import create_app
from relmine.settings import Settings, variable
from tests.service.harness import required

ROOT = Path(__file__).parents[2]
SECRETS = {"NEO4J_PASSWORD": "secret-one", "RELMINE_API_KEY": "secret-two"}


@pytest.fixture
def compose(tmp_path):
    """What Compose makes of the file, when these variables are filled in to a copy of .env.example."""

    def compose(**variables):
        shutil.copy(ROOT / "docker-compose.yml", tmp_path)
        filled = "".join(f"{name}={value}\n" for name, value in variables.items())
        (tmp_path / ".env").write_text((ROOT / ".env.example").read_text() + filled)
        command = [required("docker-compose"), "config", "--format", "json"]
        only_path = {"PATH": os.environ["PATH"]}
        return subprocess.run(command, cwd=tmp_path, env=only_path, capture_output=True, text=True)

    return compose


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_secret(compose, missing):
    refused = compose(**{name: value for name, value in SECRETS.items() if name != missing})
    assert refused.returncode
    assert f"Set {missing}" in refused.stderr


def test_compose_runs_the_service_and_neo4j_with_sqlite_by_default(compose):
    services = json.loads(compose(**SECRETS, RELMINE_RETENTION_DAYS="7").stdout)["services"]
    assert set(services) == {"relmine", "neo4j"}
    assert not services["relmine"]["environment"]["RELMINE_DATABASE_URL"]
    assert services["relmine"]["environment"]["RELMINE_RETENTION_DAYS"] == "7"


def test_the_cluster_profile_shares_postgres_and_publishes_on_loopback_only(compose):
    found = compose(**SECRETS, COMPOSE_PROFILES="cluster", POSTGRES_PASSWORD="secret-three")
    services = json.loads(found.stdout)["services"]
    variables = services["relmine"]["environment"]
    assert variables == services["worker"]["environment"]
    assert variables["RELMINE_DATABASE_URL"].startswith("postgresql://")
    ours = {name for name in variables if name.startswith(("RELMINE", "NEO4J"))}
    assert ours <= set(map(variable, Settings.model_fields))
    assert {port["host_ip"] for one in services.values() for port in one.get("ports", [])} == {"127.0.0.1"}
    assert "secret-" not in str([(one.get("command"), one.get("healthcheck")) for one in services.values()])


def test_the_image_copies_files_that_exist_and_are_not_ignored():
    lines = re.findall(r"^COPY (.+) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    sources = " ".join(lines).split()
    assert [source for source in sources if not (ROOT / source).exists()] == []
    assert {f"!{source}" for source in sources} <= set((ROOT / ".dockerignore").read_text().split())


def test_settings_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("RELMINE_HOME", "~/somewhere")
    monkeypatch.setenv("RELMINE_LOG_LEVEL", "DEBUG")
    monkeypatch.setenv("RELMINE_API_KEY", "")
    found = Settings()
    assert (found.home, found.log_level, found.api_key) == (Path.home() / "somewhere", "debug", None)
    monkeypatch.setenv("RELMINE_CONCURRENT_JOBS", "two")
    with pytest.raises(InputError, match=r"RELMINE_CONCURRENT_JOBS: .*integer"):
        Settings()


def test_the_docs_list_exactly_the_settings():
    listed = re.findall(r"^\| `([A-Z0-9_]+)` \|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(map(variable, Settings.model_fields))


def test_the_docs_list_exactly_the_routes():
    paths = create_app(Settings(), "127.0.0.1").openapi()["paths"]
    routes = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    listed = re.findall(r"^\| `([A-Z]+ /\S*)` \|", (ROOT / "docs/rest.md").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted([*routes, "GET /docs", "GET /openapi.json"])

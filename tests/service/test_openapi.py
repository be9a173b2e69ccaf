"""Schemathesis sends generated requests, valid and not, to every route."""

import os
import subprocess
import sys

from tests.service.bags import QUICK, ring_bags

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,"
    "response_headers_conformance"
)
# For a longer hunt, set SCHEMATHESIS_PHASES=examples,coverage,fuzzing,stateful and more examples.
PHASES = os.environ.get("SCHEMATHESIS_PHASES", "fuzzing")
EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "5")


def test_no_request_gets_a_server_error_or_an_undocumented_reply(start, movie_settings, tmp_path):
    graph = {"neo4j_uri": movie_settings.neo4j_uri, "neo4j_password": movie_settings.neo4j_password}
    service = start(retry_seconds=0, **graph)
    service.client.post("/v1/bagsets", json={"name": "rings", "bags": ring_bags()}).raise_for_status()
    job = service.succeeded(**QUICK)["id"]
    # Random ids would find nothing but 404.
    (tmp_path / "schemathesis.toml").write_text(
        f"""
        parameters = {{ "query.wait" = 0 }}
        [[operations]]
        include-path-regex = "^/v1/jobs/"
        include-method = "GET"
        parameters = {{ "path.id" = "{job}" }}
        """
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += ["--checks", CHECKS, "--phases", PHASES, "--max-examples", EXAMPLES, "--seed", "0"]
    command += ["--suppress-health-check", "all", "--generation-database", "none", "--request-timeout", "120"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert " passed" in ended.stdout
    assert service.events("fault") == []

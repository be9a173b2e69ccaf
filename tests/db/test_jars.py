"""Fetching the server's jars, from a Maven repository on loopback."""

import hashlib

import pytest

from relmine.db.jars import NEO4J_VERSION, Jar, fetch_jars, pinned_jars
from relmine.errors import UnavailableError
from relmine.progress import Progress
from tests.load.site import serving


def test_the_pins_are_for_the_stated_version():
    jars = pinned_jars()
    assert [jar.version for jar in jars if jar.artifact == "neo4j"] == [NEO4J_VERSION]
    assert len({jar.file_name for jar in jars}) == len(jars)


def test_only_a_jar_with_the_pinned_sum_is_kept_and_a_fetch_resumes(tmp_path):
    jars = [Jar("org.example", name, "1.0", "", hashlib.sha256(name.encode()).hexdigest()) for name in "ab"]
    folder = tmp_path / "jars"

    def publish(name, content):
        path = tmp_path / "repository" / "org" / "example" / name / "1.0" / f"{name}-1.0.jar"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)

    with serving(tmp_path / "repository") as site:
        publish("a", "a")
        with pytest.raises(UnavailableError, match=r"Could not fetch org\.example-b-1\.0\.jar"):
            fetch_jars(jars, folder, site.url, Progress())
        publish("a", "not fetched again")
        publish("b", "tampered")
        with pytest.raises(UnavailableError, match="wrong SHA-256"):
            fetch_jars(jars, folder, site.url, Progress())
        assert [it.name for it in folder.rglob("*.jar")] == [jars[0].file_name]
        publish("b", "b")
        fetch_jars(jars, folder, site.url, Progress())
    assert [(folder / jar.file_name).read_text() for jar in jars] == ["a", "b"]

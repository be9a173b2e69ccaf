"""Fetches the Neo4j Community server. It is GPL-3, so it is never bundled and runs as its own process."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

from relmine.db.locks import exclusive
from relmine.errors import UnavailableError
from relmine.progress import Progress
from relmine.settings import Settings

NEO4J_VERSION = "2026.10.2"


@dataclass(frozen=True)
class Jar:
    group: str
    artifact: str
    version: str
    classifier: str
    sha256: str

    @property
    def file_name(self) -> str:
        return "-".join(filter(None, (self.group, self.artifact, self.version, self.classifier))) + ".jar"


def pinned_jars() -> list[Jar]:
    jars = []
    for line in Path(__file__).with_name("jars.txt").read_text().splitlines():
        if not line.startswith("#"):
            coordinate, sha256 = line.split()
            group, artifact, version, *classifier = coordinate.split(":")
            jars.append(Jar(group, artifact, version, "".join(classifier), sha256))
    return jars


def server_jars(settings: Settings, progress: Progress) -> Path:
    """The folder that holds the server, fetched on first use and shared by every home."""
    folder = settings.cache_dir.absolute() / f"neo4j-{NEO4J_VERSION}"
    fetch_jars(pinned_jars(), folder, settings.maven_mirror, progress)
    return folder


def fetch_jars(jars: list[Jar], folder: Path, mirror: str | None, progress: Progress) -> None:
    """Only a verified jar gets its final name, so a fetch that was interrupted resumes where it stopped."""
    if all((folder / jar.file_name).exists() for jar in jars):
        return
    from jgo.maven import MavenContext

    with exclusive(folder / "fetch.lock", progress):
        missing = [jar for jar in jars if not (folder / jar.file_name).exists()]
        if missing:
            progress.note(f"Fetching Neo4j Community {NEO4J_VERSION} (158 MB, GPL-3) into {folder}, once.")
        unverified = folder / "unverified"
        shutil.rmtree(unverified, ignore_errors=True)
        repositories = {"mirror": mirror.rstrip("/")} if mirror else None
        maven = MavenContext(repo_cache=unverified, remote_repos=repositories, timeout=60)
        for done, jar in enumerate(missing):
            progress.check()
            progress.report("fetching Neo4j", done, len(missing))
            component = maven.project(jar.group, jar.artifact).at_version(jar.version)
            try:
                path = component.artifact(classifier=jar.classifier).resolve()
            except (OSError, RuntimeError) as error:
                # The library's own text would show the mirror's address, which may hold a password.
                cause = "the repository does not have it"
                if isinstance(error, OSError):
                    cause = error.strerror or type(error).__name__
                raise UnavailableError(
                    f"Could not fetch {jar.file_name}: {cause}. Check the network, name a Maven repository "
                    "in RELMINE_MAVEN_MIRROR, or set NEO4J_URI to use a server of your own."
                ) from None
            if hashlib.sha256(path.read_bytes()).hexdigest() != jar.sha256:
                path.unlink()
                raise UnavailableError(
                    f"{jar.file_name} arrived with the wrong SHA-256, so it was discarded."
                )
            path.replace(folder / jar.file_name)
        shutil.rmtree(unverified, ignore_errors=True)

"""Generates the demo's world, loads it and mines it, by the same requests that a user would make."""

from relmine.contract.load import LoadRequest
from relmine.contract.mine import MineRequest, MineResult
from relmine.db.locks import exclusive
from relmine.demo.world import generate
from relmine.errors import InputError
from relmine.pipeline.context import Context
from relmine.pipeline.run import run
from relmine.progress import Progress
from relmine.settings import Settings

FILMS = 4000


def demo_settings(settings: Settings) -> Settings:
    """A home of its own, and nothing that points at the user's graph, jobs or cluster."""
    apart = {"neo4j_uri": None, "database_url": None, "dask_scheduler": None}
    return settings.model_copy(update={"home": settings.home / "demo", **apart})


def run_demo(settings: Settings, progress: Progress) -> MineResult:
    context = Context(settings, progress)
    folder = settings.home / "world"
    try:
        with exclusive(settings.home / "world.lock", progress, "waiting for another demo"):
            progress.note(
                f"Generating {FILMS:,} films in {folder}, and loading them into the demo's own Neo4j."
            )
            generate(folder, films=FILMS)
            run(LoadRequest(source="imdb", folder=str(folder)), context)
    except OSError as error:
        raise InputError(f"Cannot write in {settings.home}: {error.strerror}. Set RELMINE_HOME.") from None
    result: MineResult = run(MineRequest(task="oscars", top=5), context)
    return result

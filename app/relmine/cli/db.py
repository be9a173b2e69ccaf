"""`relmine db`: the managed Neo4j."""

import json
from typing import Annotated

import typer

commands = typer.Typer(help="Start, stop or inspect the managed Neo4j.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(commands, name="db")


@commands.command()
def start() -> None:
    """Start it, and keep it running until `relmine db stop`."""
    from relmine.cli._progress import terminal_progress
    from relmine.db.managed import ManagedServer
    from relmine.settings import Settings

    settings = Settings()
    with terminal_progress() as progress:
        if settings.neo4j_uri:
            progress.note("NEO4J_URI is set, so other commands will not use this server.")
        login = ManagedServer(settings, progress).pin()
    print(f"Neo4j is running at {login.uri}. `relmine db status --json` gives its password.")


@commands.command()
def stop() -> None:
    """Stop it. Its data stays."""
    from relmine.db.managed import ManagedServer
    from relmine.settings import Settings

    ManagedServer(Settings()).stop()
    print("Neo4j is stopped.")


@commands.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the password.")] = False,
) -> None:
    """Say whether it is running, and where."""
    from relmine.db.home import USER
    from relmine.db.managed import ManagedServer
    from relmine.settings import Settings

    login = ManagedServer(Settings()).login()
    if as_json:
        uri, password = (login.uri, login.password) if login else (None, None)
        print(json.dumps({"running": login is not None, "uri": uri, "user": USER, "password": password}))
    else:
        print(f"Neo4j is running at {login.uri}, user {USER}." if login else "Neo4j is stopped.")

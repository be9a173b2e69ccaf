"""`relmine serve`."""

from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs RELMINE_API_KEY.")]
Port = Annotated[int, typer.Option(min=0, max=65_535, help="The port to listen on; 0 for any free one.")]


def register(app: typer.Typer) -> None:
    @app.command()
    def serve(host: Host = "127.0.0.1", port: Port = 8000) -> None:
        """Run the REST API, with Swagger UI, a worker and the scheduler."""
        from relmine.service import serve
        from relmine.settings import Settings

        serve.serve(Settings(), host, port)

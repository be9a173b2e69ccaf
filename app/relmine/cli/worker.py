"""`relmine worker`."""

import typer


def register(app: typer.Typer) -> None:
    @app.command()
    def worker() -> None:
        """Run one more worker for the jobs of `relmine serve`."""
        from relmine.service.worker import work
        from relmine.settings import Settings

        work(Settings())

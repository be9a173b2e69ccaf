"""`relmine demo`: the whole path, on a generated world."""

import sys
from typing import Annotated

import typer

from relmine.cli._options import JsonFlag, ReportOption
from relmine.cli._output import check_writable, print_json, print_warnings, write_text
from relmine.cli._progress import terminal_progress
from relmine.cli.mine import print_findings
from relmine.cli.serve import Host, Port


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Then serve the API on the demo's graph.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    as_json: JsonFlag = False,
    report: ReportOption = None,
) -> None:
    """Generate a movie world, load it into a Neo4j of its own, and find the structures planted in it."""
    check_writable(report)
    with terminal_progress() as progress:
        from relmine.demo.run import demo_settings, run_demo
        from relmine.demo.world import PLANTED
        from relmine.settings import Settings

        settings = demo_settings(Settings())
        result = run_demo(settings, progress)
    if as_json:
        print_json(result)
    else:
        print("The films and people are generated. These were made likely nominees for Best Picture:")
        print("".join(f"  - {structure}\n" for structure in PLANTED))
        print_findings(result)
    print_warnings(result.warnings)
    if report:
        from relmine.report.page import render_report

        write_text(report, render_report(result))
    if serve:
        from relmine.service.serve import serve as run_service

        sys.stdout.flush()
        run_service(settings, host, port)

"""Every command and option is documented, and the light modules stay light."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from relmine.cli import build_app

ROOT = Path(__file__).parents[2]
PAGES = [page.read_text() for page in (ROOT / "docs").glob("*.md")]


def commands(command=None, name="relmine"):
    command = command or typer.main.get_command(build_app())
    if not hasattr(command, "commands"):
        return {name: command}
    return {
        k: v for word, sub in command.commands.items() for k, v in commands(sub, f"{name} {word}").items()
    }


@pytest.mark.parametrize(("name", "command"), commands().items(), ids=list(commands()))
def test_a_command_and_its_options_have_help_and_docs(name, command):
    *group, last = name.split()
    pages = "\n".join(page for page in PAGES if re.search(rf"{' '.join(group)} (\w+\\?\|)*{last}\b", page))
    assert command.help and pages, f"no page in docs/ names `{name}`"
    options = [
        option for option in command.params if option.param_type_name == "option" and not option.hidden
    ]
    assert [option.name for option in options if not option.help] == []
    flags = [flag for option in options for flag in option.opts if flag.startswith("--")]
    assert [flag for flag in flags if not re.search(rf"{flag}(?![\w-])", pages)] == []


def test_help_imports_no_heavy_library():
    script = "import sys; from relmine.cli import build_app; build_app(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "relmine.cli.mine" in loaded
    assert not loaded & {"numpy", "numba", "pydantic", "neo4j", "duckdb", "fastapi", "networkx", "sqlalchemy"}

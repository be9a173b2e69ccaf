"""The worked example of docs/own-graph.md, by the very commands that the page gives."""

import json
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

from typer.testing import CliRunner

from relmine.cli import build_app
from tests.service.harness import PATIENCE, running_service

PROJECT = Path(__file__).parents[2]


def test_from_csv_files_to_a_scheduled_job(empty_graph, context, environment_of, tmp_path, monkeypatch):
    blocks = re.findall(r"```sh\n(.*?)```", (PROJECT / "docs/own-graph.md").read_text(), re.DOTALL)
    commands = [shlex.split(line)[1:] for line in "".join(blocks).splitlines() if line.startswith("relmine ")]
    shop = shutil.copytree(PROJECT / "examples/churn", tmp_path / "shop")
    monkeypatch.chdir(shop)
    for name, value in environment_of(context.settings).items():
        monkeypatch.setenv(name, value)

    def generate(customers):
        monkeypatch.setattr(sys, "argv", ["generate.py", ".", "--customers", str(customers)])
        runpy.run_path("generate.py", run_name="__main__")

    generate(700)
    printed = {}
    for command in (command for command in commands if command[0] != "db"):
        result = CliRunner().invoke(build_app(), command, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        printed[command[command[0] == "task"]] = " ".join(result.output.split())
    assert list(printed) == ["load", "new", "check", "mine", "train", "predict"]
    assert "give the label away: churn_reason" in printed["new"] and "Sample bag" in printed["check"]
    assert all(word in printed["mine"] for word in ("billing", "clearance", "monthly"))
    assert "Customer " in printed["predict"]

    generate(800)
    with running_service(context.settings, data_dir=shop) as service:
        schedule = json.loads((shop / "schedule.json").read_text())
        service.client.post("/v1/schedules", json=schedule).raise_for_status()
        job = service.client.post("/v1/schedules/weekly-churn/run", params={"wait": PATIENCE}).json()
    assert job["status"] == "succeeded", job
    assert empty_graph.read("MATCH (customer:Customer) RETURN count(*)")[0][0] == 800
    found = job["result"]["structures"]
    assert any("billing" in structure["description"] and structure["significant"] for structure in found)
    assert len(job["changes"]["new"]) == len(found)

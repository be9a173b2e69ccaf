import csv
import json
import os
import signal
import subprocess
import sys

import networkx as nx
import pytest

from benchmarks.planted import customers
from relmine.bags.jsonl import write_bags
from relmine.cli import main
from tests.bags.samples import bag, graph, odd_records, write_lines


@pytest.fixture
def relmine(monkeypatch, capsys):
    """Runs a command in this process, and gives its status, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["relmine", *map(str, arguments)])
        with pytest.raises(SystemExit) as end:
            main()
        return (end.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "customers.jsonl"
    with path.open("wb") as opened:
        write_bags(customers(400, seed=0)[0], opened)
    return path


def test_the_table_the_json_and_the_exports_agree(relmine, file, tmp_path):
    search = "mine", "--bags", file, "--top", 3, "--max-parts", 1
    exports = (
        "--report",
        tmp_path / "r.html",
        "--csv",
        tmp_path / "r.csv",
        "--graphml",
        tmp_path / "r.graphml",
    )
    status, table, _ = relmine(*search, *exports)
    result = json.loads(relmine(*search, "--json")[1])
    assert status == 0 and result["request"]["top"] == 3 and result["search"]["complete"]
    sentences = [finding["description"] for finding in result["structures"]]
    for finding in result["structures"]:
        (row,) = [
            line.split() for line in table.splitlines() if line.rstrip().endswith(finding["description"])
        ]
        counts = finding["table"]
        assert row[:4] == f"{finding['rank']} {finding['chi2']:.1f} {counts['tp']} {counts['fp']}".split()
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as opened:
        assert [row["description"] for row in csv.DictReader(opened)] == sentences
    assert sentences[0][1:] in (tmp_path / "r.html").read_text()
    assert nx.read_graphml(tmp_path / "r.graphml").number_of_nodes() > 1


@pytest.mark.parametrize(("directed", "rooted"), [(True, True), (False, False)])
def test_written_bags_mine_to_the_same_result(relmine, tmp_path, directed, rooted):
    first = write_lines(tmp_path / "odd.jsonl", odd_records(0, directed, rooted))
    assert relmine("bags", "--bags", first, "--out", tmp_path / "again.jsonl")[0] == 0
    search = "--max-edges", 2, "--max-parts", 2, "--permutations", 19, "--json"
    one, other = (
        json.loads(relmine("mine", "--bags", path, *search)[1]) for path in (first, tmp_path / "again.jsonl")
    )
    assert one["structures"] and one["structures"] == other["structures"]
    assert (one["fingerprint"], one["warnings"]) == (other["fingerprint"], other["warnings"])
    assert {"positive_assumed", "unlabelled_bags"} <= {warning["code"] for warning in one["warnings"]}


def test_an_edited_structure_is_scored(relmine, file, tmp_path):
    result = json.loads(relmine("mine", "--bags", file, "--top", 1, "--max-parts", 1, "--json")[1])
    (best,) = result["structures"]
    looser, misspelt = json.loads(json.dumps([best, best]))
    looser["parts"][0]["nodes"][1]["at_least"] = 2
    misspelt["parts"][0]["nodes"][1]["label"] = "Tiket"
    (tmp_path / "edited.json").write_text(json.dumps([best, looser, misspelt]))
    scored = json.loads(
        relmine("mine", "--bags", file, "--structures", tmp_path / "edited.json", "--json")[1]
    )
    same, wider, nothing = scored["structures"]
    assert (same["table"], same["holdout"]["table"]) == (best["table"], best["holdout"]["table"])
    assert wider["table"]["fp"] > best["table"]["fp"] and "at least 2" in wider["description"]
    assert nothing["chi2"] == 0 and "Did you mean 'Ticket'?" in scored["warnings"][0]["message"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--top", 0], "--top: Input should be greater than or equal to 1."),
        (["--score", "best"], "--score: Input should be 'chi2' or 'dd'."),
        (["--plain", "--holdout", 0.2], "`plain` searches all the bags"),
        (["--task", "oscars"], "Name one source"),
        (["--param", "year"], "--param takes KEY=VALUE"),
        (["--exclude", "Tickets"], "Did you mean 'Ticket'?"),
        (["--balance", 399], "asks for 399 bags of each class"),
        (["--report", "no/such/folder.html"], "does not exist"),
        (["--structures", "missing.json"], "missing.json cannot be read"),
    ],
)
def test_bad_options_give_one_message_and_status_2(relmine, file, arguments, message):
    status, out, err = relmine("mine", "--bags", file, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_one_class_names_the_file_and_a_bad_input_leaves_the_output_alone(relmine, tmp_path):
    path = write_lines(tmp_path / "one.jsonl", [bag(1, 1), bag(2, 1)])
    assert f"{path} has only one class" in relmine("mine", "--bags", path)[2]
    before = path.read_text()
    assert relmine("bags", "--bags", tmp_path / "missing.jsonl", "--out", path)[0] == 2
    assert relmine("bags", "--bags", path, "--out", path)[0] == 2
    assert path.read_text() == before


def test_names_cannot_steer_the_terminal(relmine, tmp_path):
    records = [bag(n, n % 2, graph(["[bold]\x1b[2J" if n % 2 else "B"])) for n in range(40)]
    _, out, err = relmine("mine", "--bags", write_lines(tmp_path / "b.jsonl", records))
    assert "[bold]" in out and "\x1b" not in out + err


def test_ctrl_c_gives_the_best_so_far(relmine, file):
    relmine("mine", "--bags", file, "--top", 1, "--max-parts", 2)  # so that the kernels are compiled
    endless = "--max-edges", "6", "--max-conditions", "4", "--max-parts", "6", "--time-limit", "600"
    script = "from relmine.cli import _progress, main; _progress._SECONDS_BETWEEN_LINES = 0; main()"
    command = [sys.executable, "-c", script, "mine", "--bags", file, *endless, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            searching = (line for line in process.stderr if "search" in line)
            for _ in range(3):
                next(searching)
            os.kill(process.pid, signal.SIGINT)
            result = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert process.returncode == 0 and result["structures"]
    assert (result["search"]["complete"], result["search"]["reason"]) == (False, "cancelled")
    assert "search_cut_short" in [warning["code"] for warning in result["warnings"]]

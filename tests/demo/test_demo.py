"""The first run."""

import json
import signal
import subprocess
import sys

import httpx
import numpy as np
import psutil

from relmine.demo.world import draw_world, generate
from relmine.settings import Settings
from tests.service.harness import is_alive


def test_a_seed_gives_the_same_files(tmp_path):
    def files(name, seed):
        generate(tmp_path / name, films=200, seed=seed)
        return {it.name: it.read_bytes() for it in (tmp_path / name).iterdir()}

    assert files("a", 1) == files("b", 1) != files("c", 2)


def test_casts_are_deep_and_labels_are_noisy():
    world = draw_world(20_000, 0, 1960, 2014)
    assert 95 <= np.bincount(world.credits["actor"].film).max() <= 100
    planted = np.any(world.planted, axis=0)
    assert 0 < world.best_picture[~planted].mean() < 0.05
    assert 0.7 < world.best_picture[planted].mean() < 0.95


def test_the_demo_finds_what_was_planted_and_serves_it_apart_from_the_users_graph(tmp_path, environment_of):
    # Using this address would be an error.
    environment = environment_of(Settings(home=tmp_path)) | {"NEO4J_URI": "not an address"}
    command = [sys.executable, "-m", "relmine", "demo", "--json", "--serve", "--port", "0"]
    with (
        (tmp_path / "out.json").open("w") as out,
        psutil.Popen(command, env=environment, stdout=out, stderr=subprocess.PIPE, text=True) as demo,
    ):
        try:
            log = []
            for line in demo.stderr:
                log.append(line)
                if '"serving"' in line:
                    break
            assert '"serving"' in log[-1], log
            with httpx.Client(base_url=json.loads(log[-1])["url"], timeout=120, trust_env=False) as client:
                assert client.get("/v1/tasks/oscars").json()["loaded"]
            [java] = [it for it in demo.children(recursive=True) if it.name() == "java"]
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0
    assert not is_alive(java)
    assert {it.name for it in tmp_path.iterdir()} == {"demo", "out.json"}

    structures = json.loads((tmp_path / "out.json").read_text())["structures"]
    found = [it["description"] for it in structures if it["significant"]]
    for words in [
        ("drama", "at least 20 actors"),
        ("western", "120 minutes or more"),
        ("director", "nominated"),
    ]:
        assert any(all(word in sentence for word in words) for sentence in found), found

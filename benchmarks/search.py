"""The search beside gBolt, the matcher beside rustworkx, and both on hubs and dense graphs.

DATA/graphs holds folders in the TU format, and may hold top10.json with the right answers.
"""

import json
import multiprocessing
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import files
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import rustworkx
import typer

from benchmarks.common import Target, peak_memory, print_targets, timed
from relmine.bags.bagset import BagSet
from relmine.bags.builder import from_networkx
from relmine.bags.files import read_bags
from relmine.contract.search import SearchOptions
from relmine.search.chi2 import chi2
from relmine.search.engine import Outcome, load_kernels, search
from relmine.search.matching import Matcher

REPEATS = 3
RACED = ("NCI1", "Mutagenicity")


def best_run(bags: BagSet, pool: int, **options: Any) -> Outcome:
    runs = [search(bags, SearchOptions(**options), pool=pool) for _ in range(REPEATS)]
    assert all(run.summary.complete for run in runs)
    return min(runs, key=lambda run: run.summary.seconds)


def _measure(bags: BagSet, pool: int, options: dict[str, Any]) -> tuple[Outcome, float]:
    with peak_memory() as peak:
        outcome = best_run(bags, pool, **options)
    return outcome, peak.megabytes


def run_apart(bags: BagSet, pool: int, **options: Any) -> tuple[Outcome, float]:
    """In a new process, whose whole memory is counted: Python, the libraries and the bags."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), load_kernels) as process:
        return process.submit(_measure, bags, pool, options).result()


def graphs_of(bags: BagSet) -> Iterator[tuple[list[int], list[tuple[int, int, int]]]]:
    for graph in range(bags.graph_count):
        first, last = bags.graph_nodes[graph : graph + 2]
        edges = slice(*bags.graph_edges[graph : graph + 2])
        rows = np.column_stack(
            [bags.sources[edges] - first, bags.targets[edges] - first, bags.edge_types[edges]]
        )
        yield bags.node_types[first:last].tolist(), list(map(tuple, rows.tolist()))


def provable_support(bags: BagSet, tenth_score: float) -> int:
    """The least support at which a subgraph can reach the score. A frequent miner must be told it."""
    positives, negatives = (int((bags.labels == label).sum()) for label in (1, 0))
    return min(
        support
        for support in range(1, len(bags))
        for table in ((min(support, positives), 0), (0, min(support, negatives)))
        if chi2(*table, positives, negatives) >= tenth_score
    )


def run_gbolt(bags: BagSet, edges: int, support: int) -> tuple[float, float]:
    """Its least seconds and its megabytes, with one thread."""
    program = next(file.locate() for file in files("fast-gspan") or [] if file.name == "gbolt")
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "in").open("w") as file:
            for number, (types, rows) in enumerate(graphs_of(bags)):
                file.write(f"t # {number}\n")
                file.writelines(f"v {node} {type_}\n" for node, type_ in enumerate(types))
                file.writelines("e {} {} {}\n".format(*row) for row in rows)
        fraction = (support + 0.5) / bags.graph_count
        command = [program, "-i", "in", "-o", "out", "-s", str(fraction), "-x", str(edges + 1), "-d"]
        times = []
        for _ in range(REPEATS):
            started = time.perf_counter()
            environment = {**os.environ, "OMP_NUM_THREADS": "1"}
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
            with peak_memory(process.pid) as peak:
                assert process.wait() == 0
                times.append(time.perf_counter() - started)
    return min(times), peak.megabytes


def race(name: str, bags: BagSet) -> Iterator[Target]:
    for edges, share in ((6, 3), (10, 5)):
        outcome, megabytes = run_apart(bags, 10, plain=True, max_edges=edges, threads=1)
        support = provable_support(bags, outcome.found[-1].chi2)
        seconds, (peer_seconds, peer_megabytes) = outcome.summary.seconds, run_gbolt(bags, edges, support)
        note = f"{seconds:.3f} s; gBolt {peer_seconds:.2f} s at support {support}"
        yield Target(f"{name}, {edges} edges: against gBolt", peer_seconds / seconds, ">=", share, "x", note)
        note = f"gBolt {peer_megabytes:.0f} MB"
        yield Target(f"{name}, {edges} edges: memory", megabytes, "<=", peer_megabytes + 300, "MB", note)
    # In turns, since the speed of a shared machine drifts from one minute to the next.
    turns = [
        [best_run(bags, 10, plain=True, max_edges=10, threads=count).summary.seconds for count in (1, 2)]
        for _ in range(REPEATS)
    ]
    one, two = np.median(turns, axis=0).tolist()
    note = f"{two:.3f} s against {one:.3f} s"
    yield Target(f"{name}, 10 edges: two threads against one", one / two, ">=", 1.6, "x", note)


def exactness(data: Path) -> Iterator[Target]:
    right = total = 0
    for name, answers in json.loads((data / "top10.json").read_text()).items():
        bags = read_bags(data / name, None)
        for edges, answer in answers.items():
            found = search(bags, SearchOptions(plain=True, max_edges=int(edges)), pool=10).found
            right += np.allclose([each.chi2 for each in found], [row[0] for row in answer["top10"]], 0, 1e-5)
            total += 1
    yield Target("Lists of ten best scores that are right", right, ">=", total)


def matching(name: str, bags: BagSet) -> Iterator[Target]:
    """The patterns are those of 4 to 10 edges among the best 20 at each limit."""
    found = [
        search(bags, SearchOptions(plain=True, max_edges=edges), pool=20).found for edges in range(4, 11)
    ]
    parts = list(dict.fromkeys(each.structure[0] for run in found for each in run))
    parts = [part for part in parts if len(part.edges) >= 4]

    def peer_graph(types: list[int], rows: list[tuple[int, int, int]]) -> rustworkx.PyGraph:
        graph = rustworkx.PyGraph()
        graph.add_nodes_from(types)
        graph.add_edges_from(rows)
        return graph

    graphs = [peer_graph(*graph) for graph in graphs_of(bags)]
    patterns = [
        peer_graph(
            [bags.node_type_names.index(node.type) for node in part.nodes],
            [(edge.source, edge.target, bags.edge_type_names.index(edge.type)) for edge in part.edges],
        )
        for part in parts
    ]
    same = {"node_matcher": int.__eq__, "edge_matcher": int.__eq__ if len(bags.edge_type_names) > 1 else None}
    ours, seconds = timed(lambda: Matcher(bags).covers([(part,) for part in parts]), REPEATS)
    theirs, peer_seconds = timed(
        lambda: [
            [rustworkx.is_subgraph_isomorphic(g, p, induced=False, **same) for g in graphs] for p in patterns
        ]
    )
    assert ours.tolist() == theirs
    note = (
        f"{ours.size / seconds:,.0f} pairs a second, indexing included; VF2 {ours.size / peer_seconds:,.0f}"
    )
    yield Target(f"{name}: matching against rustworkx", peer_seconds / seconds, ">=", 20, "x", note)


def hubs(bags: BagSet) -> Iterator[Target]:
    outcome = best_run(bags, 200)
    best = outcome.found[0]
    assert (best.chi2, best.structure[0].at_least) == (len(bags), 20)
    yield Target("HUB, defaults: finds at least 20 leaves", outcome.summary.seconds, "<=", 1, "s")
    outcome, megabytes = run_apart(bags, 10, plain=True, max_edges=20)
    assert (outcome.found[0].chi2, len(outcome.found[0].structure[0].edges)) == (len(bags), 20)
    yield Target("HUB, plain, 20 edges: finds the star", outcome.summary.seconds, "<=", 10, "s")
    yield Target("HUB, plain, 20 edges: memory", megabytes, "<=", 1024, "MB")


def hard_shapes() -> Iterator[Target]:
    rng = random.Random(0)

    def hub() -> nx.Graph:
        graph = nx.star_graph(10_000)
        graph.add_edges_from(rng.sample(range(1, 10_000), 2) for _ in range(5_000))
        nx.set_node_attributes(graph, {node: rng.choice("ABC") for node in graph}, "label")
        return graph

    dense = [nx.gnp_random_graph(100, 0.5 + number % 2 / 10, seed=number) for number in range(100)]
    for name, graphs in (("20 hubs of 10,000", [hub() for _ in range(20)]), ("100 dense graphs", dense)):
        bags = from_networkx(graphs, [number % 2 for number in range(len(graphs))])
        yield Target(f"{name}, defaults", best_run(bags, 200).summary.seconds, "<=", 10, "s")
        yield Target(f"{name}, plain", best_run(bags, 10, plain=True).summary.seconds, "<=", 10, "s")


def main(data: Path, race_on: list[str] = typer.Option(list(RACED), help="The sets to race on.")) -> None:  # noqa: B008
    data /= "graphs"
    targets = list(exactness(data)) if (data / "top10.json").exists() else []
    for name in race_on:
        bags = read_bags(data / name, None)
        targets += [*race(name, bags), *matching(name, bags)]
    if (data / "HUB").exists():
        targets += hubs(read_bags(data / "HUB", None))
    print_targets([*targets, *hard_shapes()])


if __name__ == "__main__":
    typer.run(main)

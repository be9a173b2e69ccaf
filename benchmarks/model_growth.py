"""How training and predicting grow, on generated customers who each bought 20 products.

The products are as many as the customers. Each size runs in a process of its own, whose peak memory is taken.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import typer
from scipy.special import expit

from benchmarks.common import Target, peak_memory, print_targets
from relmine.bags.bagset import BagSet, Column
from relmine.contract.model import MODEL_FILE, PredictRequest, TrainRequest
from relmine.pipeline.context import Context
from relmine.pipeline.run import run

PURCHASES = 20
TYPES = ("book", "disc", "game", "toy")


def customers(count: int) -> BagSet:
    """The label follows the number of expensive books, and a hidden quality of each product."""
    rng, size = np.random.default_rng(0), PURCHASES + 1
    bought = rng.integers(count, size=(count, PURCHASES))
    types, prices = rng.integers(len(TYPES), size=count), rng.lognormal(3, 0.7, count).round()
    appeal = (types == 0) * (prices > 30) + rng.normal(0, 0.3, count)
    roots = np.arange(count, dtype=np.int32) * size
    products = (roots[:, None] + np.arange(1, size, dtype=np.int32)).ravel()
    entities = np.full(count * size, -1, np.int32)
    entities[products] = bought.ravel()
    names, offsets = [f"Product {number}" for number in range(count)], np.arange(count + 1)
    return BagSet(
        ids=list(range(count)),
        labels=(rng.random(count) < expit(appeal[bought].sum(axis=1) - 3)).astype(np.int8),
        bag_graphs=offsets,
        graph_nodes=offsets * size,
        graph_edges=offsets * PURCHASES,
        node_type_names=("Customer", "Product"),
        node_types=(entities >= 0).astype(np.int32),
        edge_type_names=("BOUGHT",),
        edge_types=np.zeros(len(products), np.int32),
        sources=np.repeat(roots, PURCHASES),
        targets=products,
        directed=True,
        roots=roots,
        as_of=np.datetime64("2020", "us") + rng.integers(1500, size=count) * np.timedelta64(1, "D"),
        node_columns={
            "price": Column(products, prices[bought.ravel()]),
            "type": Column(products, types[bought.ravel()].astype(float), TYPES),
        },
        node_entities=entities,
        entity_keys=names,
        entity_names=names,
    )


def costs(count: int) -> dict[str, float]:
    """CPU seconds for each step, and the peak in MB. A small run first loads the libraries and kernels."""
    measured = {}
    with peak_memory() as peak:
        for size in 200, count:
            context = Context(bags=customers(size))
            for request in TrainRequest(threads=1), PredictRequest(model=MODEL_FILE, limit=20):
                started = time.process_time()
                run(request, context)
                measured[request.kind] = time.process_time() - started
    return measured | {"memory": peak.megabytes}


def main(bags: int = 200_000) -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        small, large = pool.map(costs, (bags // 10, bags))
    targets = [
        Target(
            f"{step}: {bags:,} bags against a tenth",
            large[step] / small[step],
            "<=",
            12,
            "times",
            f"{large[step]:.1f} against {small[step]:.1f} CPU seconds",
        )
        for step in ("train", "predict")
    ]
    print_targets([*targets, Target("peak memory", large["memory"], "<=", 4096, "MB")])


if __name__ == "__main__":
    typer.run(main)

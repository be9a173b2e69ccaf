"""How extraction's time and memory grow with the bags, on generated worlds with casts of up to 100."""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import Target, peak_memory, print_targets, timed
from benchmarks.extract import loaded, uncached
from relmine.demo.world import generate
from relmine.pipeline.context import Context
from relmine.settings import Settings


def measure(settings: Settings) -> tuple[float, float]:
    """Seconds and megabytes. It runs in a process of its own, whose memory holds nothing else."""
    context = Context(settings)
    uncached("oscars", context, first_year=1960, last_year=1961)
    started = time.process_time()
    with peak_memory() as peak:
        found, seconds = timed(lambda: uncached("oscars", context, first_year=1960, last_year=2014))
    print(
        f"{len(found.bags):,} bags, {len(found.bags.sources):,} relationships: {seconds:.1f} s, "
        f"{time.process_time() - started:.1f} s of this process's CPU, {peak.megabytes:,.0f} MB"
    )
    return seconds, peak.megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bags", type=int, default=200_000)
    bags = parser.parse_args().bags
    if Settings().neo4j_uri:
        parser.error("This loads servers of its own. Unset NEO4J_URI.")
    figures = []
    for size in bags // 10, bags:
        with tempfile.TemporaryDirectory() as folder:
            # The last of the 55 years has no labels yet.
            generate(Path(folder), films=size * 55 // 54 + 1)
            spawn = multiprocessing.get_context("spawn")
            with loaded(Path(folder)) as context, ProcessPoolExecutor(1, spawn) as pool:
                figures.append(pool.submit(measure, context.settings).result())
    (small_seconds, _), (seconds, megabytes) = figures
    print_targets(
        [
            Target("time for ten times the bags", seconds / small_seconds, "<=", 12, "times"),
            Target(f"memory for {bags:,} bags", megabytes, "<=", 4096, "MB"),
        ]
    )


if __name__ == "__main__":
    main()

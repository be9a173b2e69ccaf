"""Generated bags, and ways to keep a job busy."""

import json
import os
import random


def ring_bags(count=40, exceptions=0):
    """Triangles are positive and paths negative, but for the first few bags, whose labels are swapped."""
    bags = []
    for number in range(count):
        ring = number % 2 == 0
        graph = {
            "nodes": [
                {"id": node, "label": "Account", "name": f"account {number}.{node}"} for node in range(3)
            ],
            "edges": [{"source": n, "target": (n + 1) % 3, "label": "PAID"} for n in range(3 if ring else 2)],
        }
        bags.append({"id": f"b{number}", "label": int(ring != (number < exceptions)), "graphs": [graph]})
    return bags


def noise_bags(count=60, nodes=30, edges=70, seed=0):
    """Random graphs with random labels, on which a search for large subgraphs takes very long."""
    generator = random.Random(seed)
    pairs = [(a, b) for a in range(nodes) for b in range(a)]
    bags = []
    for number in range(count):
        graph = {
            "nodes": [{"id": node, "label": generator.choice("AB")} for node in range(nodes)],
            "edges": [{"source": a, "target": b} for a, b in generator.sample(pairs, edges)],
        }
        bags.append({"id": number, "label": number % 2, "graphs": [graph]})
    return bags


ENDLESS_SEARCH = {"plain": True, "max_edges": 25, "time_limit": 600}
QUICK = {"bags": "rings.jsonl", "plain": True, "max_edges": 3, "top": 2}


def as_lines(bags):
    return "".join(json.dumps(bag) + "\n" for bag in bags).encode()


class Gate:
    """A file of bags that is a pipe with no writer, so a job that reads it hangs, deaf to cancels."""

    def __init__(self, settings):
        self._path = settings.data_dir / "gate.jsonl"
        self._path.unlink(missing_ok=True)
        os.mkfifo(self._path)
        self.request = QUICK | {"bags": self._path.name}

    def open(self):
        """Let the next attempt through. One that hangs already goes on hanging."""
        (real := self._path.with_name("real")).write_bytes(as_lines(ring_bags()))
        real.replace(self._path)

    def holding(self, service):
        job = service.submit(**self.request)
        service.reached(job, "reading")
        return job

"""Where the boxes and lines of a picture go. Graphviz is given sizes alone, never anyone's text."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

import pygraphviz

Point = tuple[float, float]

_POINTS_PER_INCH = 72
# Graphviz keeps its state in globals, and the service draws from several threads.
_GRAPHVIZ = threading.Lock()


@dataclass
class Box:
    width: float
    height: float
    round: bool = False
    centre: Point = (0, 0)


@dataclass
class Line:
    """It runs away from the top of the picture. An arrow may be at either end."""

    start: int
    end: int
    arrow_at: int | None  # 0 for the start, and -1 for the end
    label: Box | None
    curve: list[Point] = field(default_factory=list)  # a point, then three for each cubic Bezier piece
    tip: Point | None = None


def arrange(boxes: Sequence[Box], lines: Sequence[Line], layered: bool) -> Point:
    """Place everything, in layers or else by springs, and return the width and height."""
    with _GRAPHVIZ, pygraphviz.AGraph(strict=False, directed=True) as graph:
        graph.graph_attr.update(nodesep=0.2, ranksep=0.3, splines="true", normalize="true")
        graph.node_attr.update(label="", fixedsize="true")
        graph.edge_attr.update(arrowsize=0.7, len=0.68)
        for number, box in enumerate(boxes):
            width, height = box.width / _POINTS_PER_INCH, box.height / _POINTS_PER_INCH
            graph.add_node(number, width=width, height=height, shape="ellipse" if box.round else "box")
        for number, line in enumerate(lines):
            arrow = {0: "back", -1: "forward", None: "none"}[line.arrow_at]
            label = _blank(line.label) if line.label else ""
            graph.add_edge(line.start, line.end, key=str(number), dir=arrow, label=label)
        graph.layout("dot" if layered else "neato")

        left, bottom, right, top = map(float, graph.graph_attr["bb"].split(","))

        def point(text: str) -> Point:
            x, y = map(float, text.split(",")[-2:])
            return x - left, top - y

        for number, box in enumerate(boxes):
            box.centre = point(graph.get_node(number).attr["pos"])
        for number, line in enumerate(lines):
            placed = graph.get_edge(line.start, line.end, str(number)).attr
            steps = placed["pos"].split()
            line.tip = next((point(step) for step in steps if step[0] in "se"), None)
            line.curve = [point(step) for step in steps if step[0] not in "se"]
            if line.label:
                line.label.centre = point(placed["lp"])
    return right - left, top - bottom


def _blank(box: Box) -> str:
    size = f'width="{round(box.width) + 8}" height="{round(box.height) + 4}"'
    return f'<<table border="0" cellspacing="0" fixedsize="true" {size}><tr><td></td></tr></table>>'

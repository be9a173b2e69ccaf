"""A picture of a structure."""

import math
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from relmine.bags.schema import RECORD_ATTRIBUTES, Schema
from relmine.report import attributes, english, nouns, palette
from relmine.report.bounds import merged
from relmine.report.layout import Box, Line, Point, arrange
from relmine.report.markup import element
from relmine.report.outline import Headed, distances, figures, is_counted
from relmine.report.palette import ACCENT, INK, MUTED, PAPER, Stroke
from relmine.report.records import record_caption
from relmine.report.sentences import describe
from relmine.report.shapes import cites_numbers, node_numbers
from relmine.structures import Condition, Part, PartEdge, Structure
from relmine.wording import AttributeWording

_FONT, _SMALL, _LEADING = 13, 11, 15
_MARGIN, _GAP = 14, 36
_LONGEST_LINE = 26


@dataclass
class _Node:
    type: str
    noun: str
    conditions: tuple[Condition, ...]
    fill: str
    held: bool  # the root, or the anchor of a count
    at_least: int
    number: int | None


def structure_svg(structure: Structure, schema: Schema) -> str:
    """A whole SVG document, which is also fit to stand inside HTML: it has no ids, styles or scripts."""
    labels = {edge.type: nouns.edge_label(edge.type, schema) for part in structure for edge in part.edges}
    # Between balls there is no room for words, so each type of edge has a stroke, and a key names them.
    strokes = palette.strokes(labels) if _is_molecular(structure, schema) else None
    drawn = [_figure(figure, schema, strokes) for figure in figures(structure, schema)]
    height = max((size[1] for _, size in drawn), default=0) + 2 * _MARGIN
    shapes, x = [], float(_MARGIN)
    for position, (content, (width, own_height)) in enumerate(drawn):
        if position:
            shapes.append(_text("+", (x + _GAP / 2, height / 2), 18, MUTED))
            x += _GAP
        shapes.append(element("g", *content, transform=f"translate({x:.1f} {(height - own_height) / 2:.1f})"))
        x += width
    if strokes and any(strokes):
        key, key_width = _key(strokes, schema, height + 2)
        shapes, x, height = shapes + key, max(x, key_width), height + _LEADING
    width, height = math.ceil(x + _MARGIN), math.ceil(height)
    picture = element(
        "svg",
        element("title", describe(structure, schema)),
        element("rect", width=width, height=height, rx=6, fill=PAPER),
        *shapes,
        xmlns="http://www.w3.org/2000/svg",
        role="img",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        font_family="system-ui, sans-serif",
        text_anchor="middle",
    )
    return str(picture)


def _is_molecular(structure: Structure, schema: Schema) -> bool:
    """Whether the nodes are bare symbols, as atoms are, which fit in balls."""
    return all(
        not (part.rooted or part.directed or any(edge.conditions for edge in part.edges))
        and all(not node.conditions and len(_title(node.type, schema)) <= 3 for node in part.nodes)
        for part in structure
    )


def _key(strokes: Mapping[str, Stroke], schema: Schema, y: float) -> tuple[list[Markup], float]:
    shapes, x = [], float(_MARGIN)
    for edge_type, stroke in strokes.items():
        name = _shortened(nouns.edge_label(edge_type, schema) or "untyped")
        width = _width(name) * _SMALL
        shapes += [
            _path(f"M{x:.1f} {y:.1f}h20", stroke),
            _text(name, (x + 23 + width / 2, y), _SMALL, MUTED),
        ]
        x += width + 34
    return shapes, x - 11


def _figure(
    figure: Sequence[Headed], schema: Schema, strokes: Mapping[str, Stroke] | None
) -> tuple[list[Markup], Point]:
    """With `strokes`, as balls and sticks; without, as boxes and named arrows."""
    nodes, edges = _joined(figure, schema)
    first, balls = figure[0].part, strokes is not None
    example = nodes[0].noun if first.rooted else "example"
    node_texts = [_node_lines(node, schema, balls, example) for node in nodes]
    edge_texts = [[] if balls else _edge_lines(edge, schema) for edge, _ in edges]
    boxes = [Box(28, 28, round=True) if balls else _box(lines, _FONT, 20, 12) for lines in node_texts]
    lines = [
        Line(
            *((edge.source, edge.target) if downward else (edge.target, edge.source)),
            arrow_at=(-1 if downward else 0) if first.directed else None,
            label=_box(texts, _SMALL, 0, 0) if texts else None,
        )
        for (edge, downward), texts in zip(edges, edge_texts, strict=True)
    ]
    size = arrange(boxes, lines, layered=not balls)
    shapes: list[Markup] = []
    for (edge, _), line, texts in zip(edges, lines, edge_texts, strict=True):
        shapes += _draw_line(line, strokes[edge.type] if strokes else Stroke())
        if line.label:
            shapes += _draw_lines(texts, line.label, _SMALL, MUTED, halo=True)
    for node, box, texts in zip(nodes, boxes, node_texts, strict=True):
        shapes += _draw_node(node, box, texts)
    return shapes, size


def _joined(figure: Sequence[Headed], schema: Schema) -> tuple[list[_Node], list[tuple[PartEdge, bool]]]:
    """The parts with one head between them. Each edge says whether it points away from the head."""
    nodes: list[_Node] = []
    edges = []
    for part, head in figure:
        numbers = node_numbers(part) if len(figure) == 1 and cites_numbers(part) else {}
        depths = distances(part, head)
        places = {}
        for node in depths:
            if node == head and nodes:
                places[node] = 0
                nodes[0].conditions += part.nodes[node].conditions
            else:
                places[node] = len(nodes)
                nodes.append(_node(part, node, numbers.get(node), schema))
        edges += [
            (
                PartEdge(places[edge.source], places[edge.target], edge.type, edge.conditions),
                depths[edge.source] <= depths[edge.target],
            )
            for edge in part.edges
        ]
    return nodes, edges


def _node(part: Part, node: int, number: int | None, schema: Schema) -> _Node:
    held = node == part.anchor and (part.rooted or is_counted(part))
    at_least = part.at_least if node == part.counted else 1
    own, noun = part.nodes[node], nouns.role_noun(part, node, schema)
    fill = PAPER if part.rooted and node == 0 else palette.fill(own.type)
    return _Node(own.type, noun, own.conditions, fill, held, at_least, number)


def _title(node_type: str, schema: Schema) -> str:
    label = nouns.node_label(node_type, schema)
    return nouns.node_noun(node_type, schema) if label is None else label.removeprefix("type-")


def _node_lines(node: _Node, schema: Schema, balls: bool, example: str) -> list[str]:
    title = _title(node.type, schema) if balls else node.noun
    wording = nouns.node_wording(node.type, schema).attributes
    conditions = _condition_lines(node.conditions, wording, schema, schema.kinds.get(node.type), example)
    return [_shortened(title), *conditions]


def _edge_lines(edge: PartEdge, schema: Schema) -> list[str]:
    own = nouns.edge_wording(edge.type, schema)
    name = own.label or attributes.attribute_name(edge.type)
    return [*_wrapped(name), *_condition_lines(edge.conditions, own.attributes, schema)]


def _condition_lines(
    conditions: Iterable[Condition],
    wording: Mapping[str, AttributeWording],
    schema: Schema,
    kind: str | None = None,
    example: str = "example",
) -> Iterator[str]:
    for test in merged(conditions):
        name, own = attributes.attribute_name(test.attribute), wording.get(test.attribute, AttributeWording())
        if isinstance(test, Condition):
            value = attributes.text_value(test, own)
            yield from _wrapped(value if test.attribute == kind else f"{name} = {value}")
        elif test.attribute in RECORD_ATTRIBUTES:
            yield from _wrapped(record_caption(test, schema, example))
        elif attributes.is_age(test.attribute, schema):
            yield from _wrapped(
                f"{test.signed(english.plural(english.singular(schema.age_unit or ''), {}))} before"
            )
        else:
            yield from _wrapped(f"{name} {test.signed(own.unit or '')}")


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else f"{text[: _LONGEST_LINE - 1]}…"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, _LONGEST_LINE, max_lines=3, placeholder="…")


def _box(lines: Sequence[str], size: int, side: int, above: int) -> Box:
    widths = [_width(line) * (_SMALL if position else size) for position, line in enumerate(lines)]
    return Box(max(*widths, 24) + side, len(lines) * _LEADING + above)


def _width(text: str) -> float:
    """In ems, and generous, since the reader's browser chooses the font."""
    return sum(
        1.05 if unicodedata.east_asian_width(letter) in "WF" or letter in "MWmw%"
        else 0.36 if letter in " \u00a0fijlrt.,:'"
        else 0.76 if letter.isupper() or letter in "≤≥=<>"
        else 0.66
        for letter in text
    )  # fmt: skip


def _path(outline: str, stroke: Stroke) -> Markup:
    """A double line is a wide stroke with a paper-coloured one down its middle."""
    return Markup().join(
        element(
            "path",
            d=outline,
            fill="none",
            stroke=PAPER if layer % 2 else stroke.colour,
            stroke_dasharray=stroke.dashes,
            stroke_width=1.6 * (2 * (stroke.lines - layer) - 1),
        )
        for layer in range(stroke.lines)
    )


def _draw_line(line: Line, stroke: Stroke) -> Iterator[Markup]:
    first, *rest = (f"{x:.1f} {y:.1f}" for x, y in line.curve)
    yield _path(f"M{first}C{' '.join(rest)}", stroke)
    if line.tip and line.arrow_at is not None:
        (x, y), (tip_x, tip_y) = line.curve[line.arrow_at], line.tip
        across, along = (y - tip_y) * 0.45, (tip_x - x) * 0.45
        corners = [line.tip, (x + across, y + along), (x - across, y - along)]
        yield element("polygon", points=" ".join(f"{a:.1f},{b:.1f}" for a, b in corners), fill=MUTED)


def _draw_node(node: _Node, box: Box, lines: Sequence[str]) -> Iterator[Markup]:
    left, top = box.centre[0] - box.width / 2, box.centre[1] - box.height / 2
    # A counted node is a stack of cards.
    for shift in (4, 2, 0) if node.at_least > 1 else (0,):
        yield element(
            "rect",
            x=left + shift,
            y=top + shift,
            width=box.width,
            height=box.height,
            rx=box.width / 2 if box.round else 6,
            fill=node.fill,
            stroke=INK if node.held else MUTED,
            stroke_width=2 if node.held else 1,
        )
    yield from _draw_lines(lines, box, _FONT, INK, halo=False)
    if node.number is not None:
        yield _text(str(node.number), (left - 1, top + 1), 9, ACCENT, halo=True)
    if node.at_least > 1:
        count = f"≥ {english.number(node.at_least)}"
        width, x = _width(count) * _SMALL + 6, left + box.width - 4
        yield element("rect", x=x - width / 2, y=top - 10, width=width, height=16, rx=8, fill=ACCENT)
        yield _text(count, (x, top - 2), _SMALL, PAPER, bold=True)


def _draw_lines(lines: Sequence[str], box: Box, size: int, colour: str, halo: bool) -> Iterator[Markup]:
    x, y = box.centre
    for position, line in enumerate(lines):
        at = x, y + (position - (len(lines) - 1) / 2) * _LEADING
        yield _text(line, at, _SMALL if position else size, colour, halo, bold=not (position or halo))


def _text(text: str, at: Point, size: int, colour: str, halo: bool = False, bold: bool = False) -> Markup:
    outline = {"stroke": PAPER, "stroke_width": 3, "paint_order": "stroke"} if halo else {}
    weight = 600 if bold else None
    return element(
        "text",
        text,
        x=at[0],
        y=at[1] + size * 0.35,
        font_size=size,
        font_weight=weight,
        fill=colour,
        **outline,
    )

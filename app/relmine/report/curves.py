"""ROC and precision-recall curves."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from relmine.report.markup import element
from relmine.report.palette import STROKES

Points = Sequence[tuple[float, float]]

_LEFT, _TOP, _SIDE = 50, 12, 280
_WIDTH, _HEIGHT = _LEFT + _SIDE + 16, _TOP + _SIDE + 46


def roc_svg(curves: Mapping[str, Points]) -> Markup:
    return _chart("ROC curves", "False positive rate", "True positive rate", curves, [(0, 0), (1, 1)])


def precision_recall_svg(curves: Mapping[str, Points], base_rate: float) -> Markup:
    steps = {name: _steps(points) for name, points in curves.items()}
    return _chart("Precision-recall curves", "Recall", "Precision", steps, [(0, base_rate), (1, base_rate)])


def swatch_svg(position: int) -> Markup:
    """The line of the curve at this position, for a legend."""
    return element("svg", _stroke("0,5 30,5", position), width=30, height=10, aria_hidden="true")


def _steps(points: Points) -> Points:
    """A straight line between two points would promise a precision that no threshold gives."""
    corners: list[tuple[float, float]] = []
    reached = 0.0
    for recall, precision in sorted(points, key=lambda point: (point[0], -point[1])):
        if recall > 0:
            corners += [(reached, precision), (recall, precision)]
            reached = recall
    return corners


def _chart(title: str, across: str, up: str, curves: Mapping[str, Points], chance: Points) -> Markup:
    ink = {"fill": "currentColor"}
    shapes = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x, y = _LEFT + tick * _SIDE, _TOP + (1 - tick) * _SIDE
        shapes += [
            element(
                "path", d=f"M{x} {_TOP}v{_SIDE}M{_LEFT} {y}h{_SIDE}", stroke="currentColor", opacity="0.15"
            ),
            element("text", f"{tick:g}", x=x, y=_TOP + _SIDE + 17, **ink),
            element("text", f"{tick:g}", x=_LEFT - 6, y=y + 4, text_anchor="end", **ink),
        ]
    return element(
        "svg",
        element("title", title),
        *shapes,
        element("text", across, x=_LEFT + _SIDE / 2, y=_HEIGHT - 8, **ink),
        element("text", up, transform=f"translate(11 {_TOP + _SIDE / 2}) rotate(-90)", **ink),
        element(
            "polyline", points=_placed(chance), stroke="currentColor", opacity="0.5", stroke_dasharray="1 3"
        ),
        *(
            _stroke(_placed(points), position, element("title", name))
            for position, (name, points) in enumerate(curves.items())
        ),
        role="img",
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
        font_size=12,
        text_anchor="middle",
    )


def _placed(points: Points) -> str:
    places = [f"{_LEFT + x * _SIDE:.1f},{_TOP + (1 - y) * _SIDE:.1f}" for x, y in points]
    return " ".join(place for place, before in zip(places, [None, *places], strict=False) if place != before)


def _stroke(points: str, position: int, *children: str) -> Markup:
    colour, dashes, _ = STROKES[position % len(STROKES)]
    return element(
        "polyline",
        *children,
        points=points,
        fill="none",
        stroke=colour,
        stroke_width=2,
        stroke_dasharray=dashes,
    )

"""How types look. As far as it can, a type looks the same in every picture."""

import zlib
from collections.abc import Mapping
from typing import NamedTuple

INK, MUTED, ACCENT, PAPER = "#1c2430", "#566273", "#1f5fbf", "#ffffff"


class Stroke(NamedTuple):
    colour: str = MUTED
    dashes: str | None = None
    lines: int = 1


# The colours are Okabe and Ito's. With the dashes, they also differ in print.
STROKES = (
    Stroke("#0072b2"),
    Stroke("#d55e00", "7 3"),
    Stroke("#009e73", "2 2"),
    Stroke("#cc79a7", "9 3 2 3"),
    Stroke("#e69f00", "4 4"),
)
_BONDS = {
    "": Stroke(),
    "single": Stroke(),
    "double": Stroke(lines=2),
    "triple": Stroke(lines=3),
    "aromatic": Stroke(dashes="5 2"),
}
_FILLS = ("#e3edfb", "#fdeed7", "#e0f2e6", "#f4e4f3", "#fbe3e1", "#d9f1f2", "#f1f1d2", "#e9e7fa")


def fill(node_type: str) -> str:
    return _FILLS[_preference(node_type, len(_FILLS))]


def strokes(labels: Mapping[str, str]) -> dict[str, Stroke] | None:
    """A stroke for each type of edge, given its label, or None if there are too many to tell apart."""
    bonds = {edge_type: _BONDS.get(label.lower()) for edge_type, label in labels.items()}
    if None not in bonds.values() and len(set(bonds.values())) == len(bonds):
        return {edge_type: stroke for edge_type, stroke in bonds.items() if stroke}
    return _dealt(set(labels)) if len(labels) <= len(STROKES) else None


def _dealt(names: set[str]) -> dict[str, Stroke]:
    """Each name has a stroke that it prefers, and takes the next if that has gone."""
    dealt: dict[str, Stroke] = {}
    for name in sorted(names):
        start = _preference(name, len(STROKES))
        dealt[name] = next(one for one in STROKES[start:] + STROKES[:start] if one not in dealt.values())
    return dealt


def _preference(name: str, choices: int) -> int:
    small = name.isdecimal() and len(name) < 9
    return (int(name) if small else zlib.crc32(name.encode(errors="replace"))) % choices

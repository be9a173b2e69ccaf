"""Findings as files for other programs: CSV for spreadsheets, and GraphML for graph tools."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

import networkx as nx

from relmine.bags.parts import json_value, structure_from_json
from relmine.contract.mine import Finding, MineResult
from relmine.report.markup import writable
from relmine.structures import Condition

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # each also in its full-width form
_CELLS = ("tp", "fp", "fn", "tn")
_FINDING_COLUMNS = (
    "rank", "description", "favours", "chi2", "log_density", *_CELLS, "significant", "p_adjusted",
    *(f"holdout_{name}" for name in (*_CELLS, "precision", "recall", "lift", "lift_low", "lift_high")),
    "parts",
)  # fmt: skip


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text is a formula. Numbers are written as they are, and None as an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(safe_cell, header))
    writer.writerows(map(safe_cell, row) for row in rows)
    return out.getvalue()


def safe_cell(value: object) -> object:
    """An apostrophe makes a spreadsheet show text that it would otherwise run."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    runs = value.startswith(("\t", "\r", "\n")) or value.lstrip().startswith(_FORMULA_STARTS)
    return "'" * runs + writable(value)


def findings_csv(result: MineResult) -> str:
    return csv_text(_FINDING_COLUMNS, map(_row, result.structures))


def _row(finding: Finding) -> list[object]:
    cells: dict[str, object] = finding.model_dump() | finding.table.model_dump()
    cells["parts"] = json.dumps(finding.parts, ensure_ascii=False)
    if held := finding.holdout:
        figures = held.model_dump() | held.table.model_dump()
        figures["lift_low"], figures["lift_high"] = held.lift_interval
        cells |= {f"holdout_{name}": value for name, value in figures.items()}
    return [cells.get(name) for name in _FINDING_COLUMNS]


def findings_graphml(result: MineResult) -> str:
    """One graph, since most tools open only a file's first. Each part is a component of it."""
    structures = [structure_from_json(finding.parts) for finding in result.structures]
    directed = any(part.directed for structure in structures for part in structure)
    graph: nx.MultiGraph[str] = nx.MultiDiGraph() if directed else nx.MultiGraph()
    for finding, structure in zip(result.structures, structures, strict=True):
        for number, part in enumerate(structure, 1):
            prefix = f"s{finding.rank}p{number}"
            owner = {"rank": finding.rank, "part": number}
            for position, node in enumerate(part.nodes):
                graph.add_node(
                    f"{prefix}n{position}",
                    label=writable(node.type),
                    conditions=_conditions(node.conditions),
                    root=part.rooted and position == 0,
                    anchor=part.counted is not None and position == part.anchor,
                    at_least=part.at_least if position == part.counted else 1,
                    description=writable(finding.description),
                    chi2=finding.chi2,
                    **owner,
                )
            for position, edge in enumerate(part.edges):
                graph.add_edge(
                    f"{prefix}n{edge.source}",
                    f"{prefix}n{edge.target}",
                    key=f"{prefix}e{position}",
                    label=writable(edge.type),
                    conditions=_conditions(edge.conditions),
                    **owner,
                )
    out = io.BytesIO()
    nx.write_graphml_xml(graph, out)
    return out.getvalue().decode()


def _conditions(conditions: Iterable[Condition]) -> str:
    tests = (
        f"{c.attribute} {c.op} {json.dumps(json_value(c.value), ensure_ascii=False)}" for c in conditions
    )
    return writable(" AND ".join(tests))

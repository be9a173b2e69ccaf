"""A load into a running server: what may change, what must not, and in which order."""

import shutil
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from relmine.contract.base import Notice
from relmine.contract.load import ElementCounts, LoadResult
from relmine.db.connection import Graph, quoted
from relmine.errors import InputError, UnavailableError
from relmine.load.elements import Nodes, Relationships, StagedGraph
from relmine.load.mapping import Mapping
from relmine.load.record import Holding, Ledger, claimed
from relmine.load.state import LOAD_LABEL
from relmine.load.writer import Writer
from relmine.progress import Progress

# Losing more than half of a kind, and more than this many, looks like a wrong or truncated file.
_SUSPICIOUS_LOSS = 1000
_INDEX_SECONDS = 3600
# What a new node or relationship takes in the store and its log, and room for corrections.
_ELEMENT_BYTES = 300
_SPARE_BYTES = 50_000_000


def holding_of(elements: Nodes | Relationships) -> Holding:
    path = (
        [elements.name]
        if isinstance(elements, Nodes)
        else [elements.start.name, elements.spec.type, elements.end.name]
    )
    properties = list(elements.properties)
    return Holding(path=path, properties=properties, count=elements.counts.loaded, digest=elements.digest)


def held_count(graph: Graph, holding: Holding) -> int:
    return int(graph.read(f"MATCH {holding.pattern} RETURN count(*)")[0][0])


def _unique(label: str, key: str) -> str:
    return f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:{quoted(label)}) REQUIRE n.{quoted(key)} IS UNIQUE"


def schema_statements(mapping: Mapping) -> list[str]:
    indexed = [(nodes.label, name) for nodes in mapping.nodes for name in nodes.index if name != nodes.key]
    return [
        *(f"CREATE INDEX IF NOT EXISTS FOR (n:{quoted(label)}) ON (n.{quoted(it)})" for label, it in indexed),
        *(_unique(nodes.label, nodes.key) for nodes in mapping.nodes),
        _unique(LOAD_LABEL, "source"),
        f"CALL db.awaitIndexes({_INDEX_SECONDS})",
    ]


@dataclass
class Update:
    graph: Graph
    mapping: Mapping
    staged: StagedGraph
    # The records of all sources as they were, and this source's as it will be.
    ledgers: dict[str, Ledger]
    ledger: Ledger
    result: LoadResult
    force: bool
    progress: Progress

    def __post_init__(self) -> None:
        self.previous = self.ledgers.get(self.ledger.source, Ledger(source=self.ledger.source))
        # An optional file that is absent this time says nothing about what it once held.
        self.absent = {
            table: file
            for table, file in self.previous.files.items()
            if table in self.mapping.tables and table not in self.ledger.files and not self.force
        }
        self.elements = [it for it in self.staged.elements if it.counts.read or not self._lacks_input(it)]
        made = {it.name for it in self.staged.elements}
        self.abandoned = {name: it for name, it in self.previous.holdings.items() if name not in made}

    def run(self, scratch: Path, store: Path | None) -> None:
        """`store` is the server's folder, if it is on this machine."""
        self._refuse_what_others_own()
        if not self.force:
            self._refuse_great_losses()
        if store:
            self._refuse_to_fill_the_disk(store)
        self.graph.write(_unique(LOAD_LABEL, "source"))
        with claimed(self.graph, self._unfinished(), self.previous.load_id) as claim:
            writer = Writer(claim, self.staged.database, scratch, self.progress)
            for name, holding in reversed(self.abandoned.items()):
                counts = ElementCounts(name=name, read=0, loaded=0, removed=writer.remove(name, holding))
                (self.result.nodes if len(holding.path) == 1 else self.result.relationships).append(counts)
            for it in self.elements:
                self._write(writer, it)
            self._keep_what_absent_files_gave()
            # Last, since an index is built faster than it is kept up.
            self.progress.report("indexing")
            for statement in schema_statements(self.mapping):
                self.graph.write(statement)
            claim.finish(self.ledger)

    def _lacks_input(self, elements: Nodes | Relationships) -> bool:
        return any(table.lower() in elements.inputs for table in self.absent)

    def _write(self, writer: Writer, it: Nodes | Relationships) -> None:
        held = self.previous.holdings.get(it.name)
        # The count notices what others added or removed, and relationships that went with their nodes.
        if (
            held
            and held.digest == it.digest
            and not self.force
            and held_count(self.graph, held) == it.counts.loaded
        ):
            return
        dropped = [name for name in held.properties if name not in it.properties] if held else []
        if isinstance(it, Relationships):
            writer.write_relationships(it, dropped)
            return
        if held and held.properties[0] != it.spec.key:
            writer.remove(it.name, held)
        untouched = set()
        if self._lacks_input(it):
            [filled] = self.staged.database.execute(f"SELECT count(COLUMNS('^p')) FROM {it.table}").fetchall()
            untouched = {name for name, count in zip(it.properties, filled, strict=True) if not count}
            untouched.discard(it.spec.key)
        writer.write_nodes(it, untouched, dropped)

    def _unfinished(self) -> Ledger:
        """What a later load must know if this one dies: all that may be ours, and that none of it is sure."""
        holdings = {name: it.model_copy(update={"digest": ""}) for name, it in self.previous.holdings.items()}
        for name, new in self.ledger.holdings.items():
            old = holdings.setdefault(name, Holding(path=new.path, properties=[]))
            old.properties = list(dict.fromkeys([*old.properties, *new.properties]))
        return Ledger(
            source=self.ledger.source,
            load_id=self.ledger.load_id,
            files=self.previous.files,
            holdings=holdings,
        )

    def _keep_what_absent_files_gave(self) -> None:
        for it in self.staged.elements:
            if self._lacks_input(it):
                holding = self.ledger.holdings[it.name]
                holding.count, holding.digest = held_count(self.graph, holding), ""
        self.ledger.files |= self.absent
        for file in self.absent.values():
            message = (
                f"{file} is absent, so what an earlier load took from it was kept. `--force` removes it."
            )
            self.result.warnings.append(Notice(code="kept_from_earlier_load", message=message))

    def _refuse_what_others_own(self) -> None:
        """A mapping makes its labels equal to its tables, which would delete anyone else's nodes."""
        for nodes in self.staged.nodes:
            if nodes.name in self.previous.holdings:
                continue
            owner = next((it.source for it in self.ledgers.values() if nodes.name in it.holdings), None)
            if owner or self.graph.read(f"MATCH (node:{quoted(nodes.name)}) RETURN 1 LIMIT 1"):
                origin = f"from the mapping {owner!r}" if owner else "that relmine did not load"
                raise InputError(
                    f"The graph already has {nodes.name} nodes {origin}, and this load would replace them. "
                    "Nothing was changed. Use another label, database or RELMINE_HOME"
                    + (
                        f', or put `name = "{owner}"` in the mapping if it succeeds that one.'
                        if owner
                        else "."
                    )
                )

    def _refuse_to_fill_the_disk(self, store: Path) -> None:
        """Neo4j would lose nothing, but the graph would be out of use until a load had finished."""
        held = {name: it.count for name, it in self.previous.holdings.items()}
        growth = sum(max(0, it.counts.loaded - held.get(it.name, 0)) for it in self.elements)
        needed, free = _SPARE_BYTES + growth * _ELEMENT_BYTES, shutil.disk_usage(store).free
        if free < needed:
            raise UnavailableError(
                f"The disk of {store} has {free / 1e6:,.0f} MB free, and this load needs about "
                f"{needed / 1e6:,.0f} MB. Nothing was changed."
            )

    def _refuse_great_losses(self) -> None:
        losses = [f"all {name}" for name, holding in self.abandoned.items() if holding.count]
        # Relationships count together, since a rare type may well vanish from files that are whole.
        before, after = Counter[str](), Counter[str]()
        for it in self.elements:
            kind = it.name if isinstance(it, Nodes) else "relationships"
            before[kind] += held.count if (held := self.previous.holdings.get(it.name)) else 0
            after[kind] += it.counts.loaded
        for kind, lost in (before - after).items():
            if lost > max(_SUSPICIOUS_LOSS, before[kind] / 2):
                losses.append(f"{lost:,} of {before[kind]:,} {kind}")
        if losses:
            raise InputError(
                f"This load would remove {', '.join(losses[:3])}. Nothing was changed. Check that the "
                "mapping and the files are the right ones and whole, and use `--force` if you mean it."
            )

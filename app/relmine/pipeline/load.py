"""Tables to a graph: find or download the files, stage and check them, then import or update."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from relmine.contract.base import Notice
from relmine.contract.load import LoadRequest, LoadResult
from relmine.db.connection import connect
from relmine.db.locks import exclusive
from relmine.db.managed import ManagedServer
from relmine.errors import InputError, NotFoundError, UnavailableError
from relmine.load.bulk import import_graph
from relmine.load.download import download, mirrored
from relmine.load.elements import StagedGraph, stage_graph
from relmine.load.files import find_files, fingerprint
from relmine.load.mapping import Mapping, built_in_mappings, read_mapping
from relmine.load.record import ClaimedByAnotherError, Ledger, new_load_id, read_ledgers
from relmine.load.update import Update, held_count, holding_of, schema_statements
from relmine.pipeline.context import Context
from relmine.tables.database import staging_database
from relmine.tables.layout import NOTE

# From this many rows on, it pays to stop an empty server and import.
_WORTH_A_RESTART = 200_000


def run(request: LoadRequest, context: Context) -> LoadResult:
    started = time.perf_counter()
    built_in = built_in_mappings().get(request.source)
    path = built_in or context.path(request.source)
    mapping = read_mapping(path, shown_as=request.source)
    result = LoadResult(source=mapping.name, method="update")
    try:
        with ExitStack() as stack:
            scratch = stack.enter_context(_scratch_folder(context))
            folder = context.path(request.folder) if request.folder else None if built_in else path.parent
            # A request from afar must not make the server fetch a URL of its choice.
            may_download = not request.folder and (built_in or not context.remote)
            downloads = _download(mapping, result, context, stack) if may_download else {}
            if folder is None and not downloads:
                raise InputError(f"Name the folder that holds the tables of {mapping.name!r}.")
            if folder is not None and not folder.is_dir():
                raise NotFoundError(f"{request.folder} is not a folder.")
            if context.remote and folder is not None:
                for spec in mapping.tables.values():
                    context.path(str(folder / spec.file.replace("\\", "/")))
            files = find_files(mapping, folder or scratch, downloads, result.warnings)
            for table in files.keys() - downloads.keys():
                context.path(str(files[table]))  # A link may lead out of the data folder.
            _Load(mapping, files, result, request.force, context, scratch).run()
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise UnavailableError(f"The load could not use the disk{where}: {error.strerror}.") from None
    result.seconds = round(time.perf_counter() - started, 2)
    return result


@contextmanager
def _scratch_folder(context: Context) -> Iterator[Path]:
    """One load at a time in a home, so what a killed one left is ours to remove."""
    home = context.settings.home.resolve()
    with exclusive(home / "loading.lock", context.progress, "waiting for a load to finish"):
        folder = home / "loading"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _download(mapping: Mapping, result: LoadResult, context: Context, stack: ExitStack) -> dict[str, Path]:
    """Homes share the downloads, so they stay locked until `stack` closes."""
    urls = {table: spec.url for table, spec in mapping.tables.items() if spec.url}
    if not urls:
        return {}
    downloads = context.settings.cache_dir.resolve() / "downloads"
    stack.enter_context(exclusive(downloads / "lock", context.progress, "waiting for a load to finish"))
    paths = {}
    for table, url in urls.items():
        name = Path(mapping.tables[table].file).name
        url = mirrored(url, name, context.settings.download_mirror)
        path = downloads / hashlib.sha256(url.encode()).hexdigest()[:12] / name
        try:
            if download(url, path, context.progress):
                result.downloaded.append(name)
            paths[table] = path
        except NotFoundError as error:
            if not mapping.tables[table].optional:
                raise
            result.warnings.append(Notice(code="not_downloaded", message=f"{error} The file is optional."))
    return paths


@dataclass
class _Load:
    mapping: Mapping
    files: dict[str, Path]
    result: LoadResult
    force: bool
    context: Context
    scratch: Path

    def run(self) -> None:
        settings, progress = self.context.settings, self.context.progress
        server = None if settings.neo4j_uri else ManagedServer(settings, progress)
        was_stopped = server is not None and server.login() is None
        progress.report("reading the files")
        ledger = Ledger(
            source=self.mapping.name,
            load_id=new_load_id(),
            fingerprint=fingerprint(self.mapping, self.files),
            files={table: self.mapping.tables[table].file for table in self.files},
            result=self.result,
        )
        if (server is None or server.home.data.exists()) and self._is_loaded_already(ledger):
            return
        with staging_database(self.scratch, list(self.files.values()), progress) as database:
            staged = stage_graph(database, self.mapping, self.files, self.scratch, progress)
            self._review(staged)
            ledger.holdings = {it.name: holding_of(it) for it in staged.elements}
            if not (server and was_stopped and self._import(server, staged, ledger)):
                self._update(staged, ledger, server.home.folder if server else None)

    def _is_loaded_already(self, ledger: Ledger) -> bool:
        with connect(self.context.settings, self.context.progress) as graph:
            previous = read_ledgers(graph, self.context.progress).get(ledger.source)
            if (
                self.force
                or not previous
                or not previous.result
                or previous.fingerprint != ledger.fingerprint
            ):
                return False
            if any(held_count(graph, holding) != holding.count for holding in previous.holdings.values()):
                return False
        result, last = self.result, previous.result
        result.method, result.tables = "unchanged", last.tables
        result.nodes, result.relationships = last.nodes, last.relationships
        for counts in [*result.nodes, *result.relationships]:
            counts.created = counts.updated = counts.removed = 0
        return True

    def _review(self, staged: StagedGraph) -> None:
        result = self.result
        result.tables = staged.tables
        result.nodes = [it.counts for it in staged.nodes]
        result.relationships = [it.counts for it in staged.relationships]
        for table in result.tables:
            spec = self.mapping.tables[table.name]
            if not table.read and not spec.optional and not self.force:
                raise InputError(f"{self.files[table.name]} has no rows. Use `--force` if that is right.")
            for reason in table.skipped.keys() - spec.skip.keys() - {NOTE}:
                message = f"{table.file}: skipped {table.skipped[reason]:,} of its rows: {reason}."
                result.warnings.append(Notice(code="bad_rows", message=message))
        for counts in [*result.tables, *result.nodes, *result.relationships]:
            if counts.read and not counts.loaded:
                message = (
                    f"None of the {counts.read:,} rows for {counts.name} loaded: {', '.join(counts.skipped)}."
                )
                result.warnings.append(Notice(code="nothing_loaded", message=message))

    def _import(self, server: ManagedServer, staged: StagedGraph, ledger: Ledger) -> bool:
        """False if the server has something to lose, or has come into use."""
        with server.locked():
            if server.home.data.exists():
                is_small = sum(it.counts.loaded for it in staged.elements) < _WORTH_A_RESTART
                if is_small or server.login() is None or not self._is_blank():
                    return False
                server.home.stop()
            self.result.method = "import"
            import_graph(server, staged, ledger, schema_statements(self.mapping), self.scratch)
        return True

    def _is_blank(self) -> bool:
        with connect(self.context.settings) as graph:
            indexes = graph.read("SHOW INDEXES YIELD type WHERE type <> 'LOOKUP'")
            return not indexes and not graph.read("MATCH (node) RETURN 1 LIMIT 1")

    def _update(self, staged: StagedGraph, ledger: Ledger, store: Path | None) -> None:
        progress = self.context.progress
        with connect(self.context.settings, progress) as graph:
            while True:
                ledgers = read_ledgers(graph, progress)
                try:
                    Update(
                        graph, self.mapping, staged, ledgers, ledger, self.result, self.force, progress
                    ).run(self.scratch, store)
                    return
                except ClaimedByAnotherError:
                    continue

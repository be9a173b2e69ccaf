"""Bags on disk, under a name that changes with the graph, so that a stale one can never be found."""

import hashlib
import uuid
import zipfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from relmine.bags.binary import read_binary, write_binary
from relmine.tasks.cut import Cut, Observed

# Raise it whenever the same graph and task would give other bags.
FORMAT_VERSION = 2
MAX_BYTES = 4 * 2**30

_OBSERVED = "observed.json"


class BagCache:
    def __init__(self, home: Path, graph_version: str, request: str) -> None:
        self._folder = home / "bags"
        self._prefix = _digest(f"{FORMAT_VERSION} {version('relmine')} {graph_version}")
        self._file = self._folder / f"{self._prefix}-{_digest(request)}.npz"

    def read(self) -> Cut | None:
        """None if it is missing or damaged."""
        try:
            with zipfile.ZipFile(self._file) as archive:
                observed = Observed.model_validate_json(archive.read(_OBSERVED))
            bags = read_binary(self._file)
            self._file.touch()
        except OSError, ValueError, KeyError, zipfile.BadZipFile:
            return None
        return Cut(bags, observed)

    def write(self, cut: Cut) -> None:
        """A full or read-only disk only costs the next run some time."""
        draft = self._file.with_suffix(f".{uuid.uuid4().hex}.part")
        with suppress(OSError):
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._evict()
                write_binary(cut.bags, draft)
                with zipfile.ZipFile(draft, "a") as archive:
                    archive.writestr(_OBSERVED, cut.observed.model_dump_json())
                draft.replace(self._file)
            finally:
                draft.unlink(missing_ok=True)

    def _evict(self) -> None:
        """Remove the bags of other versions of the graph, and the longest unused beyond the limit."""
        kept = 0
        for file in sorted(self._folder.iterdir(), key=lambda file: file.stat().st_mtime, reverse=True):
            if file.name.startswith(self._prefix) and (kept := kept + file.stat().st_size) <= MAX_BYTES:
                continue
            file.unlink(missing_ok=True)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]

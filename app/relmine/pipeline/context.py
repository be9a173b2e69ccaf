"""What a request runs with."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from relmine.errors import InputError
from relmine.progress import Progress
from relmine.settings import Settings

if TYPE_CHECKING:
    from relmine.bags.bagset import BagSet


@dataclass
class Context:
    settings: Settings = field(default_factory=Settings)
    progress: Progress = field(default_factory=Progress)
    # Bags that the Python API already holds. They stand in for the request's source.
    bags: BagSet | None = None
    # The request came over REST, so it may name files only inside the data folder.
    remote: bool = False
    # Bulky products of the run, by file name. The worker stores them with the job.
    artifacts: dict[str, bytes] = field(default_factory=dict)

    def path(self, name: str) -> Path:
        """The file or folder that a request names, if the request may name it."""
        if not self.remote:
            return Path(name)
        if self.settings.data_dir is None:
            raise InputError("A request can name a file on the server only when RELMINE_DATA_DIR is set.")
        folder = self.settings.data_dir.resolve()
        if "\0" in name or not (path := (folder / name).resolve()).is_relative_to(folder):
            raise InputError(f"{name!r} is outside the server's data folder.")
        return path

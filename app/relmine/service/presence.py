"""Which workers are alive.

Each writes the time to the store as it goes, and is dead once it has been silent too long. Each also holds
a lock on a folder in its home, so a worker with the same home, such as its successor, knows at once.
"""

import re
import secrets
import shutil
import socket
from contextlib import suppress

import sqlalchemy as sa
from filelock import FileLock, Timeout

from relmine.errors import InputError, UnavailableError
from relmine.settings import Settings
from relmine.store.database import open_database
from relmine.store.tables import workers


class Presence:
    def __init__(self, settings: Settings) -> None:
        self._database = open_database(settings)
        self._timeout = settings.worker_timeout_seconds
        self._folder = settings.home.absolute() / "workers"
        self.id = f"{re.sub(r'[^A-Za-z0-9-]', '-', socket.gethostname())}-{secrets.token_hex(4)}"
        # For the temporary files of its children, which may be killed before they can tidy up.
        self.scratch = self._folder / self.id
        self._lock = self._lock_of(self.id)
        try:
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The lock comes first, so a folder whose lock is free belongs to a dead worker.
            self._lock.acquire()
            self.scratch.mkdir()
        except OSError as error:
            raise InputError(f"RELMINE_HOME cannot be used: {error}") from error

    def beat(self) -> None:
        with self._database.write() as connection:
            connection.execute(self._database.upsert(workers, id=self.id, seen_at=self._database.now()))

    def alive(self) -> set[str]:
        query = sa.select(workers.c.id).where(workers.c.seen_at > self._database.now() - self._timeout)
        with self._database.read() as connection:
            return set(connection.scalars(query))

    def bury_neighbours(self) -> set[str]:
        """Clear away the dead workers of this home, and return their ids."""
        dead = set()
        for folder in self._folder.iterdir():
            if folder.is_dir() and folder.name != self.id:
                with suppress(Timeout), self._lock_of(folder.name):
                    self._remove(folder.name)
                    dead.add(folder.name)
        return dead

    def forget_silent(self) -> None:
        with self._database.write() as connection:
            connection.execute(
                workers.delete().where(workers.c.seen_at < self._database.now() - self._timeout)
            )

    def leave(self) -> None:
        self._remove(self.id)
        self._lock.release()

    def _remove(self, worker: str) -> None:
        shutil.rmtree(self._folder / worker, ignore_errors=True)
        (self._folder / f"{worker}.lock").unlink(missing_ok=True)
        # If the store is down, the worker's silence will tell.
        with suppress(UnavailableError), self._database.write() as connection:
            connection.execute(workers.delete().where(workers.c.id == worker))

    def _lock_of(self, worker: str) -> FileLock:
        return FileLock(self._folder / f"{worker}.lock", blocking=False, thread_local=False)

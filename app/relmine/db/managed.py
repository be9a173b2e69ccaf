"""The Neo4j that relmine runs for a home when no `NEO4J_URI` is set.

It runs while some process holds a lease on it, or from `relmine db start` to `relmine db stop`. A process
takes its lease on first use and keeps it until it exits. The last one out stops the server.
"""

import atexit
import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from relmine.db.home import USER, ServerHome, java_command, write_whole
from relmine.db.jars import server_jars
from relmine.db.locks import exclusive
from relmine.errors import InputError, UnavailableError
from relmine.progress import Progress
from relmine.settings import Settings

_START_SECONDS = 600

# By process id as well, since a forked child must take a lease of its own.
_leases: dict[tuple[int, Path], BaseFileLock] = {}


@dataclass(frozen=True)
class Login:
    uri: str
    user: str
    password: str | None = field(repr=False)


class ManagedServer:
    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        self.settings = settings
        self.progress = progress or Progress()
        self.home = ServerHome(settings.home.resolve() / "neo4j")

    def login(self) -> Login | None:
        """How to reach the server, if it is up."""
        if not self.home.ready_file.exists() or self.home.process() is None:
            return None
        return self._login()

    def start(self) -> Login:
        """Start the server if need be. It stays up at least until this process releases it or exits."""
        if self._has_lease() and (login := self.login()):
            return login
        with self.locked():
            return self.login() or self._launch()

    def pin(self) -> Login:
        """Start the server, and keep it up after this process has gone."""
        login = self.start()
        self.home.pin.touch()
        return login

    def stop(self) -> None:
        if self.home.folder.exists():
            with exclusive(self.home.lock, self.progress, "waiting for Neo4j"):
                self.home.pin.unlink(missing_ok=True)
                self.home.stop()

    def kill(self) -> None:
        """For a server that has failed, and would hang in a clean stop. Its next use starts it again."""
        with exclusive(self.home.lock, self.progress, "waiting for Neo4j"):
            self.home.stop(patience=0)

    def lease(self) -> None:
        """Keep the server from stopping while this process lives. It does not start the server."""
        if self._has_lease():
            return
        try:
            self.home.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.home.leases / f"{secrets.token_hex(8)}.lock", thread_local=False)
            lock.acquire()
        except OSError as error:
            raise InputError(
                f"Cannot write in RELMINE_HOME, {self.settings.home}: {error.strerror}."
            ) from None
        if _leases.setdefault(self._lease_key, lock) is lock:
            atexit.register(self.release)
        else:
            lock.release()

    def release(self) -> None:
        """Give up this process's lease, and stop the server if it was the last one."""
        lock = _leases.pop(self._lease_key, None)
        if lock is None:
            return
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
        if self.home.folder.exists() and not self.home.is_wanted():
            # If someone else is busy with the server, it is theirs or the watchdog's to stop.
            with suppress(Timeout), FileLock(self.home.lock, timeout=10):
                if not self.home.is_wanted():
                    self.home.stop()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Nobody else starts or stops the server meanwhile."""
        self.lease()
        with exclusive(self.home.lock, self.progress, "waiting for Neo4j"):
            yield

    def admin(self, home: ServerHome, *arguments: str, java_flags: Sequence[str] = ()) -> None:
        """Run `neo4j-admin` on `home`. It ends when this process does."""
        jars = server_jars(self.settings, self.progress)
        command = java_command(
            jars, self.settings.neo4j_heap, *java_flags, "org.neo4j.cli.AdminTool", *arguments
        )
        log = home.folder / "admin.log"
        with (
            log.open("wb") as output,
            subprocess.Popen(
                [sys.executable, "-m", "relmine.db.tether", *command],
                cwd=home.folder,
                env=home.java_environment(),
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as tool,
        ):
            while tool.poll() is None:
                self.progress.check()
                time.sleep(0.02)
        if tool.returncode:
            raise UnavailableError(f"neo4j-admin {' '.join(arguments[:2])} failed: {_cause(log)}")

    @property
    def _lease_key(self) -> tuple[int, Path]:
        return os.getpid(), self.home.folder

    def _has_lease(self) -> bool:
        key = self._lease_key
        # Deleting the folder, to start afresh, takes the lease's file with it.
        if (lock := _leases.get(key)) and not Path(lock.lock_file).exists():
            _leases.pop(key, None)
            lock.release()
        return key in _leases

    def _login(self) -> Login:
        port = int(self.home.port_file.read_text())
        return Login(f"bolt://127.0.0.1:{port}", USER, self.home.password_file.read_text())

    def _launch(self) -> Login:
        home = self.home
        jars = server_jars(self.settings, self.progress)
        self.progress.report("starting Neo4j")
        home.stop()  # A server whose starter died before it was ready.
        try:
            port = _free_port(int(home.port_file.read_text()) if home.port_file.exists() else 0)
            write_whole(home.port_file, str(port))
            home.configure(port, self.settings.neo4j_page_cache)
            self._set_password()
            command = java_command(
                jars,
                self.settings.neo4j_heap,
                "org.neo4j.server.Neo4jCommunity",
                f"--config-dir={home.folder / 'conf'}",
                "--console-mode",
            )
            with home.log.open("wb") as log:
                # A session of its own, so that Ctrl-C in one user's terminal does not end it for the others.
                watchdog = subprocess.Popen(
                    [sys.executable, "-m", "relmine.db.watchdog", str(home.folder), *command],
                    cwd=home.folder,
                    env=home.java_environment(),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        except OSError as error:
            raise UnavailableError(f"Could not start Neo4j in {home.folder}: {error.strerror}.") from None
        threading.Thread(target=watchdog.wait, daemon=True).start()
        login = self._login()
        try:
            self._wait_until_ready(login, watchdog)
        except BaseException:
            watchdog.terminate()
            raise
        home.ready_file.touch()
        return login

    def _set_password(self) -> None:
        home = self.home
        is_new = not (home.data / "databases" / "system").exists()
        if not home.password_file.exists():
            if not is_new:
                raise InputError(f"{home.password_file} is missing. Restore it, or delete that folder.")
            write_whole(home.password_file, secrets.token_hex(16))
        if is_new:
            home.set_initial_password(home.password_file.read_text())

    def _wait_until_ready(self, login: Login, watchdog: subprocess.Popen[bytes]) -> None:
        import neo4j

        deadline = time.monotonic() + _START_SECONDS
        # The server logs this once its databases have started, or have failed to.
        while b" Started." not in self.home.log.read_bytes():
            self.progress.check()
            if watchdog.returncode is not None or time.monotonic() > deadline:
                raise UnavailableError(f"Neo4j did not start: {_cause(self.home.log)} See {self.home.log}.")
            time.sleep(0.05)
        pending = self.home.first_statements
        try:
            auth = (login.user, login.password or "")
            with (
                neo4j.GraphDatabase.driver(login.uri, auth=auth, telemetry_disabled=True) as driver,
                driver.session(database="neo4j") as session,
            ):
                session.begin_transaction().close()  # The server can be up while its database is not.
                for statement in json.loads(pending.read_text()) if pending.exists() else ():
                    self.progress.report("indexing")
                    self.progress.check()
                    session.run(statement).consume()
        except (neo4j.exceptions.DriverError, neo4j.exceptions.Neo4jError) as error:
            log = self.home.folder / "logs" / "debug.log"
            cause = getattr(error, "message", None) or error
            raise UnavailableError(f"Neo4j started but cannot be used: {cause} See {log}.") from None
        pending.unlink(missing_ok=True)


def _free_port(preferred: int) -> int:
    """The last port if it is still free, so that the address which users noted stays right."""
    with socket.socket() as probe:
        if os.name == "posix":  # Old connections may linger on it. On Windows this option would steal a port.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _cause(log: Path) -> str:
    """The root cause in a Java log, else its last line."""
    lines = [line for line in log.read_text(errors="replace").splitlines() if line[:1].isalnum()]
    causes = [line.removeprefix("Caused by: ") for line in lines if line.startswith("Caused by: ")]
    return f"{(causes or lines or ['it gave no reason'])[-1][:500].rstrip('.')}."

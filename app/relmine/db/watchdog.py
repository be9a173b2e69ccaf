"""The managed server's parent. It stops the server once nobody needs it, even if they died by kill -9.

Run as `python -m relmine.db.watchdog FOLDER COMMAND...`.
"""

import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from relmine.db.home import ServerHome, write_whole

_POLL_SECONDS = 0.25


def watch(home: ServerHome, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server = subprocess.Popen([*command, home.home_flag])
    try:
        write_whole(home.pid_file, str(server.pid))
        while server.poll() is None and home.folder.exists():
            if not home.is_wanted():
                # A new user takes its lease before this lock, so it is seen here or starts a new server.
                with suppress(Timeout), FileLock(home.lock, timeout=0):
                    if not home.is_wanted() and server.poll() is None:
                        home.stop()
            time.sleep(_POLL_SECONDS)
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    watch(ServerHome(Path(sys.argv[1])), sys.argv[2:])

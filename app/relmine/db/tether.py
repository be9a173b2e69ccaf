"""Runs a command only while its starter lives: the pipe on standard input closes even after kill -9.

Run as `python -m relmine.db.tether COMMAND...`.
"""

import os
import subprocess
import sys
import threading


def run_tethered(command: list[str]) -> int:
    child = subprocess.Popen(command, stdin=subprocess.DEVNULL)

    def kill_when_cut() -> None:
        os.read(sys.stdin.fileno(), 1)
        child.kill()

    threading.Thread(target=kill_when_cut, daemon=True).start()
    return child.wait()


if __name__ == "__main__":
    sys.exit(run_tethered(sys.argv[1:]))

"""Real `relmine serve` and `relmine worker` processes, for tests and benchmarks."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from pydantic import SecretStr

from relmine.settings import Settings, variable

# Long enough for the first job to compile its kernels on a busy machine.
PATIENCE = 300


def eventually(condition, seconds=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.03)
    return value


def changed(settings, **values):
    return Settings(**settings.model_dump(exclude_unset=True) | values)


def environment(settings):
    variables = {
        name: value for name, value in os.environ.items() if not name.startswith(("RELMINE", "NEO4J"))
    }
    for name, value in settings:
        if value is not None:
            variables[variable(name)] = (
                value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            )
    return variables


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Command:
    """A relmine command that runs until it is stopped, with its log in a file beside its home."""

    def __init__(self, settings, *arguments):
        self.settings = settings
        self.log_file = settings.home.with_name(f"{settings.home.name}-{uuid.uuid4().hex[:8]}.log")
        with self.log_file.open("wb") as log:
            command = [sys.executable, "-m", "relmine", *arguments]
            self.process = psutil.Popen(command, env=environment(settings), stdout=log, stderr=log)

    def events(self, name=None):
        lines = self.log_file.read_text().split("\n")[:-1]
        events = [json.loads(line) for line in lines if line.startswith("{")]
        return [event for event in events if name in (None, event["event"])]

    def wait_for(self, name):
        def logged():
            ended = self.process.poll() is not None
            events = self.events(name)
            assert events or not ended, self.log_file.read_text()
            return events

        return eventually(logged)[-1]

    def kill(self):
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        if self.process.poll() is None:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                return self.process.wait(60)
            self.kill()
        return self.process.returncode


class Service(Command):
    def __init__(self, settings, host="127.0.0.1"):
        super().__init__(settings, "serve", "--host", host, "--port", "0")
        try:
            self.url = f"http://127.0.0.1:{httpx.URL(self.wait_for('serving')['url']).port}"
        except BaseException:
            self.kill()
            raise
        key = {"authorization": f"Bearer {settings.api_key.get_secret_value()}"} if settings.api_key else {}
        self.client = httpx.Client(base_url=self.url, headers=key, timeout=PATIENCE + 10, trust_env=False)

    def submit(self, kind="mine", **request):
        reply = self.client.post("/v1/jobs", json={"kind": kind, **request})
        assert reply.status_code in (200, 202), reply.text
        return reply.json()["id"]

    def job(self, job, wait=0):
        return self.client.get(f"/v1/jobs/{job}", params={"wait": wait}).raise_for_status().json()

    def ended(self, job):
        return self.job(job, PATIENCE)

    def succeeded(self, kind="mine", **request):
        job = self.ended(self.submit(kind, **request))
        assert job["status"] == "succeeded", (job["error"], self.events("fault"))
        return job

    def reached(self, job, stage):
        return eventually(lambda: (found := self.job(job))["progress"]["stage"].startswith(stage) and found)

    def stop(self):
        self.client.close()
        return super().stop()


@contextmanager
def running_service(settings, **values):
    """A service with these settings, on a free port of loopback."""
    service = Service(changed(settings, **values))
    try:
        yield service
    finally:
        service.stop()


def required(program, path=None):
    """Where a program is. Without it a test is skipped, but in CI it fails."""
    import pytest

    if (found := shutil.which(program, path=path)) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return Path(found)


def assert_problem(reply, status, words=""):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), (
        reply.text
    )
    assert reply.json()["status"] == status
    assert words in reply.json()["detail"]

"""Long-lived child processes for the work that a request needs at once, such as a prediction."""

from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any

from anyio import CapacityLimiter, to_thread

from relmine.service.child import Child
from relmine.service.problems import refusal
from relmine.settings import Settings

MOST_HELPERS = 4
MOST_WAITING = 200
# Python seldom gives memory back, so a helper that has grown this large is replaced.
_RETIREMENT_BYTES = 2 * 2**30


class Helpers:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        self._settings = settings
        self._scratch = scratch
        # Last in, first out: the helper that was just used has the model and the kernels loaded.
        self._idle: LifoQueue[Child] = LifoQueue()
        self._turns = CapacityLimiter(MOST_HELPERS)
        self._closed = False

    async def call(self, function: str, *arguments: Any) -> Any:
        """Run `module:function(context, *arguments)`, where the module is one of `service.work`."""
        if self._turns.statistics().tasks_waiting >= MOST_WAITING:
            raise refusal(429, "busy", f"{MOST_WAITING} requests are waiting already. Try again shortly.")
        name = f"relmine.service.work.{function}"
        return await to_thread.run_sync(self._call, name, arguments, limiter=self._turns)

    def close(self) -> None:
        self._closed = True
        while not self._idle.empty():
            self._idle.get().close()

    def _call(self, function: str, arguments: tuple[Any, ...]) -> Any:
        child = self._take()
        try:
            seconds = self._settings.request_seconds
            return child.call(function, *arguments, seconds=seconds, on_tick=self._check_open)
        finally:
            if child.is_idle and child.memory < _RETIREMENT_BYTES and not self._closed:
                self._idle.put(child)
            else:
                child.close()

    def _take(self) -> Child:
        self._check_open()
        while True:
            try:
                child = self._idle.get_nowait()
            except Empty:
                return Child(self._settings, self._scratch)
            if child.is_idle:
                return child
            child.close()

    def _check_open(self) -> None:
        if self._closed:
            raise refusal(503, "unavailable", "The service is stopping.")

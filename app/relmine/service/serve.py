"""`relmine serve`: the API, with a worker in the same process."""

import gc
import socket
from contextlib import closing
from types import FrameType

import uvicorn

from relmine.errors import InputError
from relmine.service.app import create_app
from relmine.service.guard import is_loopback
from relmine.service.helpers import Helpers
from relmine.service.logs import configure_logs, log
from relmine.service.routes.common import Service
from relmine.service.worker import Worker, stop_requested
from relmine.settings import Settings
from relmine.store.blobs import Store

_SHORT_KEY = 16
_REQUEST_GRACE_SECONDS = 5


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # Requests that wait for a job then answer at once.
        self._service.stopping = True
        super().handle_exit(sig, frame)


def serve(settings: Settings, host: str = "127.0.0.1", port: int = 8000) -> None:
    """Serve until SIGTERM or Ctrl-C. Port 0 takes any free one, which the log names."""
    key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
    if not key and not is_loopback(host):
        raise InputError(f"Other machines could reach {host!r}, so it needs a key: set RELMINE_API_KEY.")
    configure_logs(settings)
    if 0 < len(key) < _SHORT_KEY:
        log.warning("the API key is short enough to guess")
    stop = stop_requested()
    with _listening(host, port) as listener:
        worker = Worker(settings)
        with worker.running(), closing(Helpers(settings, worker.presence.scratch)) as helpers:
            app = create_app(settings, host)
            app.state.service = service = Service(worker, helpers, Store(settings))
            config = uvicorn.Config(
                app,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=_REQUEST_GRACE_SECONDS,
            )
            # A full collection over all that was imported would hold up every request meanwhile.
            gc.freeze()
            url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            log.info("serving", url=url, docs=f"{url}/docs")
            if not stop.is_set():
                _Server(config, service).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None

"""`chemoserve serve`: the API in this process, and its workers in others."""

import signal
import socket
import threading
from contextlib import closing
from types import FrameType

import uvicorn

from chemoserve import demo
from chemoserve.api.access import Gate, admin_key
from chemoserve.api.app import build_app
from chemoserve.errors import ServiceError
from chemoserve.service import Service
from chemoserve.settings import Settings
from chemoserve.training.crew import crew
from chemoserve.training.queue import prepare_database

_SHUTDOWN_SECONDS = 8  # for requests under way; Docker waits 10


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, stopping: threading.Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._stopping.set()  # ends the requests that only wait
        super().handle_exit(sig, frame)


def serve(settings: Settings) -> None:
    if settings.demo:
        demo.require_extra()
    with _listen(settings) as listener, closing(Service(settings)) as service:
        prepare_database(settings, service.store.database)
        app = build_app(service, Gate(admin_key(settings), service.store.keys))
        service.prediction_log.start()
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server = _Server(config, service.stopping)
        for stop_signal in signal.SIGINT, signal.SIGTERM:  # uvicorn raises them again once it has stopped
            signal.signal(stop_signal, server.handle_exit)

        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        key = "CHEMOSERVE_ADMIN_KEY" if settings.admin_key else settings.data_dir / "admin.key"
        print(f"chemoserve is at {url} (API docs at {url}/docs); the admin key is in {key}", flush=True)
        with crew(settings, service.store.heartbeats):
            if settings.demo:
                threading.Thread(target=demo.run, args=(service, url), daemon=True).start()
            server.run([listener])


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise ServiceError(f"cannot listen on {settings.host}:{settings.port}: {error.strerror}") from None

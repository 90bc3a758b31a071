"""The API on a thread of this process, where a debugger, a patch and the warning filters reach it."""

import socket
import threading
from contextlib import closing, contextmanager

import uvicorn

from chemoserve.api.access import Authenticator, admin_key
from chemoserve.api.app import build_app
from chemoserve.jobs.supervisor import supervise_workers
from chemoserve.service import Service
from chemoserve.settings import Settings
from chemoserve.store.queue import prepare_database
from tests.harness.service import Caller, environment


@contextmanager
def api(data_dir, **settings):
    """It listens on loopback, for browsers and other people's clients. Workers are processes, as they always are."""
    settings = Settings(data_dir=data_dir, log_requests=False, **settings)
    with closing(Service(settings)) as service, socket.create_server(("127.0.0.1", 0)) as listener:
        prepare_database(settings, service.store.database)
        app = build_app(service, Authenticator(key := admin_key(settings), service.store.keys))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none"))
        answering = threading.Thread(target=server.run, args=([listener],), daemon=True)
        caller = Caller(data_dir, environment(data_dir))
        caller.connect(f"http://127.0.0.1:{listener.getsockname()[1]}", key)
        service.prediction_log.start()
        answering.start()
        try:
            with supervise_workers(settings, service.store.heartbeats), closing(caller.http):
                yield caller
        finally:
            service.stopping.set()
            server.should_exit = True
            answering.join()
    service.store.database.engine.dispose()

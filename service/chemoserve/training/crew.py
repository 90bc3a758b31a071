"""The workers that `chemoserve serve` starts beside its API, and starts again if they die."""

import logging
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from chemoserve.errors import StorageError
from chemoserve.processes import Child
from chemoserve.settings import Settings
from chemoserve.store.heartbeats import Heartbeats

_CHECK_SECONDS = 1.0
_GRACE_SECONDS = 3.0


@contextmanager
def crew(settings: Settings, heartbeats: Heartbeats) -> Iterator[None]:
    stopping = threading.Event()

    def keep_one_running() -> None:
        while not stopping.is_set():
            worker_id = str(uuid.uuid4())
            worker = Child("chemoserve.training.worker:work_for_parent", settings, worker_id)
            while not stopping.wait(_CHECK_SECONDS) and worker.is_alive():
                pass
            if not stopping.is_set():
                logging.getLogger(__name__).warning("worker %s died; starting another", worker_id)
            worker.stop(_GRACE_SECONDS)
            with suppress(StorageError):
                heartbeats.forget(worker_id)  # its job need not wait for the heartbeat to go stale

    keepers = [threading.Thread(target=keep_one_running, daemon=True) for _ in range(settings.workers)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()

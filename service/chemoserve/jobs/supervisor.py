"""The workers that `chemoserve serve` starts beside its API."""

import threading
from contextlib import AbstractContextManager, suppress

from chemoserve.errors import StorageError
from chemoserve.processes.children import Child, kept_running
from chemoserve.settings import Settings
from chemoserve.store.heartbeats import Heartbeats

_GRACE_SECONDS = 3.0
_SECONDS_TO_FORGET = 0.5  # a locked database must not hold up a shutdown, or the next worker


def supervise_workers(settings: Settings, heartbeats: Heartbeats) -> AbstractContextManager[None]:
    def start(worker_id: str) -> Child:
        return Child("chemoserve.jobs.worker:work_for_parent", settings, worker_id)

    def forget(worker_id: str) -> None:
        with suppress(StorageError):
            heartbeats.forget(worker_id)  # its job need not wait for the heartbeat to go stale

    def ended(worker_id: str) -> None:
        (forgetting := threading.Thread(target=forget, args=(worker_id,), daemon=True)).start()
        forgetting.join(_SECONDS_TO_FORGET)

    return kept_running("worker", settings.workers, start, _GRACE_SECONDS, ended)

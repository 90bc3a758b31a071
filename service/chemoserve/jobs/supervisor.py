"""The workers that `chemoserve serve` starts beside its API."""

from contextlib import AbstractContextManager, suppress

from chemoserve.errors import StorageError
from chemoserve.processes.children import Child, kept_running
from chemoserve.settings import Settings
from chemoserve.store.heartbeats import Heartbeats

_GRACE_SECONDS = 3.0


def supervise_workers(settings: Settings, heartbeats: Heartbeats) -> AbstractContextManager[None]:
    def start(worker_id: str) -> Child:
        return Child("chemoserve.jobs.worker:work_for_parent", settings, worker_id)

    def forget(worker_id: str) -> None:
        with suppress(StorageError):
            heartbeats.forget(worker_id)  # its job need not wait for the heartbeat to go stale

    return kept_running("worker", settings.workers, start, _GRACE_SECONDS, forget)

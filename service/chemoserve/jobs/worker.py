"""A worker: takes jobs from the queue, says that it is alive, and takes over from workers that are not."""

import logging
import os
import signal
import threading
import uuid
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer

from chemoserve import logs
from chemoserve.errors import StorageError
from chemoserve.jobs import webhooks
from chemoserve.jobs.queue import APPLICATION, APPLICATION_VERSION, TRAINING, prepare_database
from chemoserve.jobs.runner import Runner
from chemoserve.settings import Settings
from chemoserve.store.store import Store

_POLL_SECONDS = 0.04
_BEATS_PER_TAKEOVER = 8
_log = logging.getLogger(__name__)


def work(settings: Settings, worker_id: str | None = None) -> NoReturn:
    """Until SIGTERM or SIGINT. A job that is running then goes back to the queue."""
    stopping, worker_id = threading.Event(), worker_id or str(uuid.uuid4())
    for stop_signal in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop_signal, lambda *_: stopping.set())
    store = Store(settings)
    prepare_database(settings, store.database)
    worker = Worker(worker_id, store, Runner(settings, store.jobs))
    worker.launch()
    if settings.webhook_urls:
        threading.Thread(target=webhooks.deliver_until, args=(stopping, settings, store.jobs), daemon=True).start()
    _log.info("worker %s is ready", worker_id)
    while not stopping.is_set():
        worker.beat()
        stopping.wait(settings.takeover_seconds / _BEATS_PER_TAKEOVER)
    with suppress(StorageError):
        store.heartbeats.forget(worker_id)
    os._exit(0)  # the fitting process ends with this one, and the thread that watches it must not report that


def work_for_parent(_: Connection, settings: Settings, worker_id: str) -> None:
    logs.configure()
    work(settings, worker_id)


class Worker:
    def __init__(self, worker_id: str, store: Store, runner: Runner) -> None:
        self._id, self._store, self._runner = worker_id, store, runner
        self._claimed_but_idle: set[str] = set()

    def launch(self) -> None:
        self._store.heartbeats.beat(self._id)  # before any job is taken, or the others would take it back
        DBOS(
            config=DBOSConfig(
                name=APPLICATION,
                application_version=APPLICATION_VERSION,
                executor_id=self._id,  # with a shared id, workers would rerun each other's live jobs
                system_database_engine=self._store.database.engine,
                use_listen_notify=False,  # LISTEN needs a session of its own, which a pooler does not give
                serializer=DBOSPortableJSONSerializer(),
                run_migrations=False,
                log_level="WARNING",
            )
        )

        # The runner counts a job's starts itself, and a rerun of an ended job does nothing.
        @DBOS.workflow(name=TRAINING, max_recovery_attempts=None)
        def run_job(job_id: str) -> None:
            self._runner.run(job_id)

        DBOS.launch()
        DBOS.register_queue(TRAINING, worker_concurrency=1, polling_interval_sec=_POLL_SECONDS)

    def beat(self) -> None:
        """Says that this worker is alive, and sees to the jobs that nobody is running. The next beat tries again."""
        try:
            self._store.heartbeats.beat(self._id)
            claims = _workflows("PENDING")
            self._take_over(claims)
            self._requeue_dropped(claims)
            self._fail_abandoned()
            DBOS.wake_queue(TRAINING)  # after trouble with the database, it polls ever more slowly
        except StorageError:
            pass  # already logged
        except Exception as error:
            _log.warning("the queue cannot be read: %s", type(error).__name__)

    def _take_over(self, claims: dict[str, str | None]) -> None:
        """DBOS leaves the jobs of a dead worker alone until it is told."""
        if dead := {worker for worker in claims.values() if worker} - self._store.heartbeats.alive():
            _log.info("taking over from %s", ", ".join(dead))
            DBOS.recover_workflows(list(dead))

    def _requeue_dropped(self, claims: dict[str, str | None]) -> None:
        """DBOS drops a job if the database fails just after it was claimed. One idle beat may be mere timing."""
        idle = {job_id for job_id, worker in claims.items() if worker == self._id and job_id != self._runner.job_id}
        for job_id in idle & self._claimed_but_idle:
            DBOS.resume_workflow(job_id, queue_name=TRAINING)
        self._claimed_but_idle = idle - self._claimed_but_idle

    def _fail_abandoned(self) -> None:
        """DBOS never runs a workflow again once it has raised."""
        for job_id in _workflows("ERROR"):
            self._store.jobs.fail(job_id, "the job was interrupted and cannot be resumed; submit it again")
            DBOS.delete_workflow(job_id)


def _workflows(status: str) -> dict[str, str | None]:
    """Each one's job, and the worker that claimed it."""
    found = DBOS.list_workflows(status=status, load_input=False, load_output=False)
    return {workflow.workflow_id: workflow.executor_id for workflow in found}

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
from sqlalchemy.exc import SQLAlchemyError

from chemoserve import logs
from chemoserve.errors import StorageError
from chemoserve.settings import Settings
from chemoserve.store.store import Store
from chemoserve.training import webhooks
from chemoserve.training.queue import APPLICATION, APPLICATION_VERSION, TRAINING, prepare_database
from chemoserve.training.runner import Runner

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
    store.heartbeats.beat(worker_id)  # before any job is taken, or the others would take it back
    _launch(store, worker_id, Runner(settings, store.jobs))
    if settings.webhook_urls:
        threading.Thread(target=webhooks.deliver_until, args=(stopping, settings, store.jobs), daemon=True).start()
    _log.info("worker %s is ready", worker_id)
    while not stopping.is_set():
        try:
            store.heartbeats.beat(worker_id)
            _take_over(store)
            DBOS.wake_queue(TRAINING)  # after trouble with the database, it polls ever more slowly
        except StorageError:
            pass  # already logged, and the next beat tries again
        except SQLAlchemyError as error:
            _log.warning("the queue cannot be read: %s", type(error).__name__)
        stopping.wait(settings.takeover_seconds / _BEATS_PER_TAKEOVER)
    with suppress(StorageError):
        store.heartbeats.forget(worker_id)
    os._exit(0)  # the fitting process ends with this one, and the thread that watches it must not report that


def work_for_parent(_: Connection, settings: Settings, worker_id: str) -> None:
    logs.configure()
    work(settings, worker_id)


def _launch(store: Store, worker_id: str, runner: Runner) -> None:
    DBOS(
        config=DBOSConfig(
            name=APPLICATION,
            application_version=APPLICATION_VERSION,
            executor_id=worker_id,  # with a shared id, workers would rerun each other's live jobs
            system_database_url=store.database.url.render_as_string(hide_password=False),
            serializer=DBOSPortableJSONSerializer(),
            run_migrations=False,
            log_level="WARNING",
        )
    )

    # The runner counts a job's starts itself, and a rerun of an ended job does nothing.
    @DBOS.workflow(name=TRAINING, max_recovery_attempts=None)
    def run_job(job_id: str) -> None:
        runner.run(job_id)

    DBOS.launch()
    DBOS.register_queue(TRAINING, worker_concurrency=1, polling_interval_sec=_POLL_SECONDS)


def _take_over(store: Store) -> None:
    """DBOS leaves the jobs of a dead worker alone until it is told."""
    running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    if dead := {workflow.executor_id for workflow in running if workflow.executor_id} - store.heartbeats.alive():
        _log.info("taking over from %s", ", ".join(dead))
        DBOS.recover_workflows(list(dead))

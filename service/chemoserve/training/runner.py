"""Running one job in the fitting process, and watching it: progress, cancellation, time, memory, crashes."""

import logging
import threading
import time
from contextlib import suppress

import psutil

from chemoserve.errors import StorageError
from chemoserve.processes import Child, ChildDiedError
from chemoserve.settings import Settings
from chemoserve.store.jobs import Assignment, Jobs
from chemoserve.store.registry import NewVersion
from chemoserve.training.messages import Failed, Progressed, Ready

MAX_CRASHES = 3
MAX_STARTS = 100
_WATCH_SECONDS = 0.2
_RETRY_SECONDS = 2.0
_MEMORY_SHARE = 0.8  # of the machine, unless a limit is set
_IDLE_MEGABYTES = 1000  # a fitting process that holds more after a job is replaced
_log = logging.getLogger(__name__)


class Runner:
    _ready: bool

    def __init__(self, settings: Settings, jobs: Jobs) -> None:
        self._settings, self._jobs = settings, jobs
        self._most_megabytes = settings.fit_megabytes or _MEMORY_SHARE * psutil.virtual_memory().total / 1e6
        self._one_at_a_time = threading.Lock()
        self._start_child()

    def run(self, job_id: str) -> None:
        """Returns only once the job has ended, however long the database is away."""
        with self._one_at_a_time:
            while True:
                try:
                    if (assignment := self._jobs.start(job_id)) is None:
                        return
                    self._attempt(job_id, assignment)
                except StorageError:
                    time.sleep(_RETRY_SECONDS)

    def _attempt(self, job_id: str, assignment: Assignment) -> None:
        if assignment.starts > MAX_STARTS:
            return self._jobs.fail(
                job_id, f"the job was interrupted, or no fitting process started, {MAX_STARTS} times"
            )
        try:
            outcome = self._watch(job_id, assignment)
        except ChildDiedError as death:
            if not self._ready:  # it had not yet seen the job
                return time.sleep(_RETRY_SECONDS)
            outcome = Failed(f"the fitting process died ({death}), perhaps for lack of memory", passing=True)
        if isinstance(outcome, NewVersion):
            self._jobs.succeed(job_id, assignment.order, outcome)
        elif outcome is not None:
            _log.warning("job %s: %s", job_id, outcome.reason)
            if not outcome.passing:
                self._jobs.fail(job_id, outcome.reason)
            elif self._jobs.count_crash(job_id) >= MAX_CRASHES:
                self._jobs.fail(job_id, f"{outcome.reason}; tried {MAX_CRASHES} times")
            else:
                time.sleep(_RETRY_SECONDS)
        if self._megabytes() > _IDLE_MEGABYTES:
            self._replace_child()
        return None

    def _watch(self, job_id: str, assignment: Assignment) -> NewVersion | Failed | None:
        """None if the job was ended by someone else."""
        if not self._child.is_alive():
            self._replace_child()
        while not self._ready:
            self._ready = isinstance(self._child.receive(_WATCH_SECONDS), Ready)
            if not self._still_wanted(job_id, Progressed("loading the solvers", 0.0)):
                return None
        self._child.send(assignment)
        started = looked = time.monotonic()
        latest = Progressed("starting", 0.0)
        while True:
            message = self._child.receive(_WATCH_SECONDS)
            if isinstance(message, NewVersion | Failed):
                return message
            latest = message or latest
            if time.monotonic() - looked >= _WATCH_SECONDS:
                looked = time.monotonic()
                excess = self._excess(looked - started)
                if excess or not self._still_wanted(job_id, latest):
                    self._replace_child()
                    return excess

    def _excess(self, seconds: float) -> Failed | None:
        if seconds > self._settings.fit_seconds:
            return Failed(
                f"the fit took longer than the limit of {self._settings.fit_seconds:g} s (CHEMOSERVE_FIT_SECONDS)"
            )
        if self._megabytes() > self._most_megabytes:
            return Failed(
                f"the fit needed more than the limit of {self._most_megabytes:.0f} MB (CHEMOSERVE_FIT_MEGABYTES)"
            )
        return None

    def _still_wanted(self, job_id: str, latest: Progressed) -> bool:
        with suppress(StorageError):  # the fit can go on while the database is away
            return self._jobs.report(job_id, latest.stage, latest.done)
        return True

    def _megabytes(self) -> float:
        with suppress(psutil.Error):
            return float(psutil.Process(self._child.pid).memory_info().rss / 1e6)
        return 0.0

    def _start_child(self) -> None:
        self._child, self._ready = Child("chemoserve.training.fitting:serve", self._settings.artifacts), False

    def _replace_child(self) -> None:
        self._child.stop()
        self._start_child()

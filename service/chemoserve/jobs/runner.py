"""Running one job in the fitting process, and watching it: progress, cancellation, time, memory, crashes."""

import logging
import threading
import time
from contextlib import suppress

import psutil

from chemoserve.errors import StorageError
from chemoserve.jobs.messages import Failed, Fitted, Progressed, Ready
from chemoserve.processes.children import Child, ChildDiedError
from chemoserve.settings import Settings
from chemoserve.store.jobs import Assignment, Jobs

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
        """Returns only once the job has ended, whatever fails and however long the database is away."""
        with self._one_at_a_time:
            while not self._has_ended_after_a_try(job_id):
                time.sleep(_RETRY_SECONDS)

    def _has_ended_after_a_try(self, job_id: str) -> bool:
        try:
            return self._attempt(job_id)
        except StorageError:  # already logged, and no fault of the job
            return False
        except Exception as error:
            _log.exception("job %s was interrupted", job_id)
            reason = f"the worker failed unexpectedly: {type(error).__name__}"
        with suppress(Exception):  # the next try meets it again
            return self._record_failure(Failed(job_id, reason, passing=True))
        return False

    def _attempt(self, job_id: str) -> bool:
        """Whether the job has ended."""
        if (assignment := self._jobs.start(job_id)) is None:
            return True
        if assignment.starts > MAX_STARTS:
            reason = f"the job was interrupted, or no fitting process started, {MAX_STARTS} times"
            return self._record_failure(Failed(job_id, reason))
        try:
            outcome = self._fit(assignment)
        except ChildDiedError as death:
            if not self._ready:  # it had not yet seen the job
                return False
            outcome = Failed(job_id, f"the fitting process died ({death}), perhaps for lack of memory", passing=True)
        if isinstance(outcome, Failed):
            return self._record_failure(outcome)
        if outcome is not None:
            self._record_version(outcome)
        return True

    def _record_version(self, fitted: Fitted) -> None:
        try:
            self._jobs.succeed(fitted.assignment, fitted.version)
        except StorageError:  # a finished fit is worth keeping until the database is back
            while self._report(Progressed(fitted.job_id, "storing the model", 1.0)) is None:
                time.sleep(_RETRY_SECONDS)
            self._jobs.succeed(fitted.assignment, fitted.version)

    def _record_failure(self, failed: Failed) -> bool:
        """Whether that ended the job."""
        _log.warning("job %s: %s", failed.job_id, failed.reason)
        if failed.passing and self._jobs.count_crash(failed.job_id) < MAX_CRASHES:
            return False
        self._jobs.fail(failed.job_id, failed.reason + (f"; tried {MAX_CRASHES} times" if failed.passing else ""))
        return True

    def _fit(self, assignment: Assignment) -> Fitted | Failed | None:
        """None if the job was ended by someone else. However this is left, the child is then idle or dead."""
        if not self._child.is_alive():
            self._start_child()
        try:
            return self._watch(assignment) if self._wait_for_child(assignment.job_id) else None
        except BaseException:
            self._child.stop()
            raise

    def _wait_for_child(self, job_id: str) -> bool:
        while not self._ready:
            self._ready = isinstance(self._child.receive(_WATCH_SECONDS), Ready)
            if self._report(Progressed(job_id, "loading the solvers", 0.0)) is False:
                return False
        return True

    def _watch(self, assignment: Assignment) -> Fitted | Failed | None:
        self._child.send(assignment)
        started = looked = time.monotonic()
        latest = Progressed(assignment.job_id, "starting", 0.0)
        while True:
            message = self._child.receive(_WATCH_SECONDS) or latest
            if message.job_id != assignment.job_id:
                raise RuntimeError(f"the fitting process answered for the job {message.job_id}")
            if isinstance(message, Fitted | Failed):
                if self._megabytes() > _IDLE_MEGABYTES:
                    self._replace_child()
                return message
            latest = message
            if time.monotonic() - looked >= _WATCH_SECONDS:
                if excess := self._excess(time.monotonic() - started):
                    self._replace_child()
                    return Failed(assignment.job_id, excess)
                if self._report(latest) is False:
                    self._replace_child()
                    return None
                looked = time.monotonic()

    def _excess(self, seconds: float) -> str | None:
        if seconds > self._settings.fit_seconds:
            return f"the fit took longer than the limit of {self._settings.fit_seconds:g} s (CHEMOSERVE_FIT_SECONDS)"
        if self._megabytes() > self._most_megabytes:
            return f"the fit needed more than the limit of {self._most_megabytes:.0f} MB (CHEMOSERVE_FIT_MEGABYTES)"
        return None

    def _report(self, latest: Progressed) -> bool | None:
        """Whether the job is still wanted. None while the database is away, when the fit can go on."""
        with suppress(StorageError):
            return self._jobs.report(latest.job_id, latest.stage, latest.done)
        return None

    def _megabytes(self) -> float:
        with suppress(psutil.Error):
            return float(psutil.Process(self._child.pid).memory_info().rss / 1e6)
        return 0.0

    def _start_child(self) -> None:
        self._child, self._ready = Child("chemoserve.jobs.fitting:serve", self._settings.artifacts), False

    def _replace_child(self) -> None:
        self._child.stop()
        self._start_child()

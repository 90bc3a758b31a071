"""When a file counts as complete, and what a failure means for it."""

import logging
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from chemoserve.client import ApiError, ChemoserveError, Client
from chemoserve.watch.inbox import Arrival, Inbox
from chemoserve.watch.outbox import Outbox
from chemoserve.watch.results import Outcome, Request

DOUBTFUL = 6  # times the settling time: for a run, and for a file that fails and may only be half written
LONGEST_WAIT = 3600.0  # seconds without a change, for what is locked or seems to be still acquired
RETRY_SECONDS = 5.0
_POLL_SECONDS, _REST_PER_LISTING = 1.0, 3  # so that a large share is not listed without a break
_TURN_SECONDS = 30.0  # of sending, until the folder is listed again
_MOST_CRASHES = 3
_FAULTS_OF_THE_FILE = (400, 413, 415, 422)
_FAULTS_OF_THE_COMMAND = (401, 403, 404, 409)
_NO_ANSWER = ChemoserveError, ValueError, KeyError  # the latter from a proxy's page in the place of a reply
_LOCKED = " locked"
_SERVICE, _FOLDERS = "the service", "a folder"
_log = logging.getLogger(__name__)


@dataclass
class _Waiting:
    stamp: str
    since: float  # by this machine's clock, which a share's need not match
    due: float
    crashes: int = 0
    warning: str | None = None


class Watcher:
    def __init__(
        self,
        client: Client,
        request: Request,
        inbox: Inbox,
        outbox: Outbox,
        settle: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client, self._request, self._inbox, self._outbox = client, request, inbox, outbox
        self._settle, self._clock = settle, clock
        self._waiting: dict[str, _Waiting] = {}
        self._obstacles: set[str] = set()
        self._listing_seconds = 0.0

    def run(self) -> NoReturn:
        """A wrong key or model ends it at the start. Later, when nobody is looking, it waits for them too."""
        try:
            self._client.card(self._request.ref)
        except _NO_ANSWER as error:
            if isinstance(error, ApiError) and error.status in _FAULTS_OF_THE_COMMAND:
                raise
            self._report(_SERVICE, error)
        _log.info("watching %s; results go to %s", self._inbox.folder, self._outbox.folder)
        while True:
            self.poll()
            time.sleep(max(min(_POLL_SECONDS, self._settle / 2), _REST_PER_LISTING * self._listing_seconds))

    def poll(self) -> None:
        self._publish()
        try:
            due, end = self._due(), self._clock() + _TURN_SECONDS
            for arrival in due:
                if self._clock() > end or (_SERVICE in self._obstacles and self._service_is_away()):
                    break
                self._handle(arrival, self._waiting[arrival.name])
        except OSError as error:
            self._report(_FOLDERS, error)
        else:
            self._report(_FOLDERS, None)

    def _due(self) -> list[Arrival]:
        """Those that were the same in two listings, far enough apart."""
        started = self._clock()
        arrivals = [one for one in self._inbox.arrivals() if not self._is_handled(one.name, one.stamp)]
        now, before, self._waiting = self._clock(), self._waiting, {}
        self._listing_seconds = now - started
        for arrival in arrivals:
            waiting = before.get(arrival.name)
            if waiting is None or waiting.stamp != arrival.stamp:
                waiting = _Waiting(arrival.stamp, now, now + self._settle * (DOUBTFUL if arrival.is_run else 1))
            self._waiting[arrival.name] = waiting
        return [arrival for arrival in arrivals if self._waiting[arrival.name].due <= started]

    def _is_handled(self, name: str, stamp: str) -> bool:
        entry = self._outbox.entries.get(name)
        return entry is not None and entry.stamp == stamp and entry.failed_with in (None, self._request.digest)

    def _handle(self, arrival: Arrival, waiting: _Waiting) -> None:
        quiet = self._clock() - waiting.since
        if not self._inbox.is_unchanged(arrival):
            return
        try:
            if quiet < LONGEST_WAIT and arrival.is_being_acquired():
                self._postpone(arrival, waiting, "its run has not ended")
                return
            outcome = self._outcome(arrival, waiting)
        except OSError as error:  # on Windows, the instrument still has it open
            self._postpone(arrival, waiting, str(error))
            # Under another stamp, so that it still gets its result if it is ever released.
            if quiet >= LONGEST_WAIT and not self._is_handled(arrival.name, arrival.stamp + _LOCKED):
                self._deliver(arrival, arrival.stamp + _LOCKED, self._request.failure(arrival.path, str(error)))
            return
        if outcome is not None and outcome.error and quiet < self._settle * DOUBTFUL:
            waiting.due = waiting.since + self._settle * DOUBTFUL
        elif outcome is not None:
            self._deliver(arrival, arrival.stamp, outcome)

    def _outcome(self, arrival: Arrival, waiting: _Waiting) -> Outcome | None:
        """None if the file is not to blame for a failure."""
        if self._inbox.sheet is not None:
            self._inbox.sheet.open("rb").close()  # a sheet that is away is waited for like a locked file
        try:
            return self._request.send(self._client, arrival.path)
        except UnicodeEncodeError:
            return self._request.failure(arrival.path, "its name is not valid Unicode; rename it")
        except _NO_ANSWER as error:
            if isinstance(error, ApiError) and error.status in _FAULTS_OF_THE_FILE:
                return self._request.failure(arrival.path, error.detail)
            if self._service_is_away():
                return None
            if not isinstance(error, ApiError) or error.status == 500:  # it answers, but not about this file
                waiting.crashes += 1
            if waiting.crashes >= _MOST_CRASHES:
                return self._request.failure(arrival.path, str(error))
            self._postpone(arrival, waiting, str(error))
            return None

    def _deliver(self, arrival: Arrival, stamp: str, outcome: Outcome) -> None:
        if not self._inbox.is_unchanged(arrival):  # it was written to while it was being read
            return
        failed_with = self._request.digest if outcome.error else None
        self._outbox.add(arrival.name, stamp, failed_with, self._request.ending, outcome.content)
        self._publish()
        counts = ", ".join(f"{count} {status}" for status, count in Counter(outcome.statuses).items())
        _log.info("%s: %s", arrival.name, f"error: {outcome.error}" if outcome.error else counts)

    def _publish(self) -> None:
        for entry in list(self._outbox.unpublished.values()):
            try:
                self._outbox.publish(entry)
            except OSError as error:
                self._report(entry.result, error)
            else:
                self._report(entry.result, None)

    def _postpone(self, arrival: Arrival, waiting: _Waiting, reason: str) -> None:
        if reason != waiting.warning:
            _log.warning("%s has to wait: %s", arrival.name, reason)
        waiting.due, waiting.warning = self._clock() + RETRY_SECONDS, reason

    def _service_is_away(self) -> bool:
        try:
            self._client.card(self._request.ref)
        except _NO_ANSWER as error:
            self._report(_SERVICE, error)
            return True
        self._report(_SERVICE, None)
        return False

    def _report(self, what: str, error: Exception | None) -> None:
        """Says once that something is in the way, and once that it no longer is."""
        if error is None and what in self._obstacles:
            self._obstacles.remove(what)
            _log.info("no longer waiting for %s", what)
        elif error is not None and what not in self._obstacles:
            self._obstacles.add(what)
            _log.warning("waiting for %s: %s", what, error)
